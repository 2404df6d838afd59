-- Merges `metric_parts` up to each kernel, or to each region above it.
CREATE MACRO _derived.merged_metrics(by_region) AS TABLE
WITH parts AS (
    SELECT
        * EXCLUDE (path, name_id),
        unnest(CASE
            WHEN by_region THEN _derived.prefixes(_derived.folded(metric_parts.path))
            ELSE [_derived.folded(metric_parts.path)]
        END) AS path,
        CASE WHEN NOT by_region THEN metric_parts.name_id END AS name_id
    FROM _derived.metric_parts
)

SELECT
    run,
    path,
    name_id,
    metric,
    any_value(unit) AS unit,
    sum(launches)::BIGINT AS measured_launches,
    min(lowest) AS min_value,
    max(highest) AS max_value,
    _derived.ratio(_derived.total(weighted), sum(weight)) AS weighted_mean,
    CASE
        WHEN any_value(merge_rule) = 'weighted mean' AND weighted_mean IS NULL THEN 'time-weighted mean'
        ELSE any_value(merge_rule)
    END AS merged_by,
    CASE
        WHEN merged_by = 'sum' THEN sum(total)
        WHEN merged_by = 'min' OR min_value = max_value THEN min_value
        WHEN merged_by = 'max' THEN max_value
        WHEN merged_by = 'weighted mean' THEN weighted_mean
        WHEN merged_by = 'time-weighted mean' THEN _derived.ratio(_derived.total(timed), sum(duration_ns))
    END AS value
FROM parts
GROUP BY run, path, name_id, metric;
