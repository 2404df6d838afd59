-- The query for `keys` and the column `metric` of the first of `views` that has it; else that of `otherwise`.
-- Only names from the database's own list reach the SQL bare; `otherwise` gets the metric as a literal.
-- Choosing the view here, rather than in a union, spares DuckDB from planning all the others.
CREATE MACRO _derived.column_query(metric, keys, views, otherwise) AS
coalesce(
    list_transform(
        list_filter(views, lambda name: list_contains(_derived.view_columns()[name], metric)),
        lambda name: format(
            'SELECT {0}, "{1}" AS shown FROM {2} {3}', keys, metric, name,
            -- A kernel that computes in several precisions is shown by its main one.
            CASE
                WHEN name LIKE '%flop_roofline'
                    THEN format('QUALIFY rank() OVER (PARTITION BY {} ORDER BY flops DESC, precision) = 1', keys)
                ELSE ''
            END
        )
    )[1],
    format('SELECT {}, value AS shown FROM {} WHERE metric = ''{}''', keys, otherwise, replace(metric, '''', ''''''))
);
