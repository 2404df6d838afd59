-- Any metric by name, and its statistics over runs.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/paths, derive/tree/nodes
-- Needs: derive/tree/recorded_values, views/identity, views/runs

-- One row per region and metric that Caliper recorded for the region itself: its mean over ranks, or the extreme.
CREATE VIEW _derived.recorded_metrics AS
WITH by_path AS (
    SELECT
        run,
        nodes.path,
        node_values.metric,
        CASE
            WHEN regexp_matches(node_values.metric, '^(min#|Min )') THEN min(node_values.value)
            WHEN regexp_matches(node_values.metric, '^(max#|Max )') THEN max(node_values.value)
            ELSE avg(node_values.value)
        END AS value
    FROM _derived.node_values
    INNER JOIN _derived.nodes USING (run, node_id)
    WHERE nodes.kind = 'region'
    GROUP BY run, nodes.path, node_values.metric
)

SELECT
    run,
    _derived.folded(by_path.path) AS path,
    _derived.region_of(_derived.folded(by_path.path)) AS region,
    NULL::BOOLEAN AS sampled,
    metric,
    CASE WHEN count(*) = 1 THEN any_value(value) END AS value  -- folded regions have no known merge rule
FROM by_path
GROUP BY ALL;

-- One row per name that `tree`, `stats` and the `_values` macros take, and view that it comes from.
CREATE VIEW metric_catalogue AS
SELECT
    -- metric: Its name.
    column_name AS metric,
    -- source: The view that holds it.
    table_name AS source,
    -- unit: Its unit, where that is not in its name.
    NULL::VARCHAR AS unit,
    -- merged_by: How a recorded metric merges over launches or records; NULL for a column of a view.
    NULL::VARCHAR AS merged_by
FROM duckdb_columns()
WHERE database_name = current_database() AND schema_name = 'main' AND table_name IN (
    'regions', 'region_instruction_roofline', 'region_flop_roofline',
    'gpu_idle', 'kernels', 'instruction_roofline', 'flop_roofline', 'kernel_signals'
)
UNION ALL
SELECT metric, unnest(['region_metrics', 'kernel_metrics']), unit, merge_rule FROM _derived.metric_rules
UNION ALL
SELECT DISTINCT metric, 'node_metrics', NULL, merge_rule FROM _facts.record_values;

CREATE VIEW _derived.no_cells AS SELECT run, path, '' AS region, sampled FROM _derived.kernel_counts WHERE FALSE;

-- The values of `wanted` in one view: its column of that name, or its rows with that `metric`.
-- Planning a view takes as long as reading it, so one that is not among `sources` is not even looked at.
CREATE MACRO _derived.cells_in(source, precedence, wanted, sources) AS TABLE
WITH picked AS (
    SELECT
        run, path, region, precedence AS source_order,
        coalesce(*COLUMNS('^(sampled|absent)$'))::BOOLEAN AS sampled,
        coalesce(*COLUMNS('^(kernel|absent)$'))::VARCHAR AS kernel,
        coalesce(*COLUMNS('^(signature|absent)$'))::VARCHAR AS signature,
        coalesce(*COLUMNS('^(flops|absent)$'))::DOUBLE AS main_flops,
        coalesce(*COLUMNS('^(metric|absent)$'))::VARCHAR AS row_metric,
        coalesce(*COLUMNS(lambda name: name IN (CASE WHEN source LIKE '%metrics' THEN 'value'
            ELSE wanted END, 'absent'))) AS shown,
        contains(typeof(struct_pack(*COLUMNS(lambda name: name IN (wanted, 'absent')))), ',') AS has_column
    FROM (
        SELECT *, NULL AS absent
        FROM query_table(CASE
            WHEN NOT list_contains(sources::VARCHAR[], source) THEN '_derived.no_cells'
            WHEN source = 'node_metrics' THEN '_derived.recorded_metrics'
            ELSE source
        END)
    )
)

SELECT * EXCLUDE (shown), shown::VARCHAR AS text, try_cast(shown AS DOUBLE) AS value
FROM picked
WHERE CASE WHEN source LIKE '%metrics' THEN row_metric = wanted ELSE has_column END;

-- One row per region with `wanted`, from the first view that has it; a FLOP roofline gives its main precision.
CREATE MACRO _derived.region_cells(wanted, sources := NULL) AS TABLE
FROM (
    FROM _derived.cells_in('regions', 1, wanted, sources)
    UNION ALL FROM _derived.cells_in('region_instruction_roofline', 2, wanted, sources)
    UNION ALL FROM _derived.cells_in('region_flop_roofline', 3, wanted, sources)
    UNION ALL FROM _derived.cells_in('region_metrics', 4, wanted, sources)
    UNION ALL FROM _derived.cells_in('node_metrics', 5, wanted, sources)
    UNION ALL FROM _derived.cells_in('gpu_idle', 6, wanted, sources)
)
QUALIFY row_number() OVER (PARTITION BY run, path ORDER BY source_order ASC, main_flops DESC, value ASC) = 1;

-- The same for kernels, whose one GPU time answers to the names of a region's.
CREATE MACRO _derived.kernel_cells(wanted, sources := NULL) AS TABLE
FROM (
    FROM _derived.cells_in(
        'kernels', 1, regexp_replace(wanted, '^(gpu|kernel)_time(_inclusive)?_s$', 'calltree_gpu_time_s'), NULL
    )
    UNION ALL FROM _derived.cells_in('instruction_roofline', 2, wanted, sources)
    UNION ALL FROM _derived.cells_in('flop_roofline', 3, wanted, sources)
    UNION ALL FROM _derived.cells_in('kernel_signals', 4, wanted, sources)
    UNION ALL FROM _derived.cells_in('kernel_metrics', 5, wanted, sources)
)
QUALIFY row_number() OVER (PARTITION BY run, path, signature ORDER BY source_order ASC, main_flops DESC, value ASC) = 1;

-- One row per run and region, with the value of `metric`: a column of `regions` or of a region roofline,
-- a metric of Nsight Compute, or one that Caliper recorded.
CREATE MACRO region_values(metric) AS TABLE
SELECT run, path, region, sampled, value FROM _derived.region_cells(metric);

-- One row per run, kernel and path, with the value of `metric`: a column of `kernels`, of a roofline or of
-- `kernel_signals`, or a metric of Nsight Compute.
CREATE MACRO kernel_values(metric) AS TABLE
SELECT run, path, region, kernel, signature, sampled, value FROM _derived.kernel_cells(metric);

-- Statistics over the runs that `selection` picks, of the `value`s in `source`, by metadata `keys`.
CREATE MACRO _derived.statistics(source, keys, selection) AS TABLE
WITH chosen_cells AS MATERIALIZED (
    SELECT * FROM query_table(source)
    WHERE _derived.may_be_selected(run, selection) AND run IN (FROM selected_runs(selection))
)

SELECT
    cells.path,
    cells.region,
    min(cells.kernel) AS kernel,
    arg_max(cells.signature, (length(cells.signature), cells.signature)) AS signature,
    map(keys::VARCHAR[], list_transform(keys::VARCHAR[], lambda key: coalesce(
        metadata_maps.entries[key], CASE WHEN key = 'loaded_at' THEN stored.loaded_at::VARCHAR END
    ))) AS metadata,
    count(cells.value) AS count,
    avg(cells.value) AS mean,
    stddev_samp(cells.value) AS std,
    min(cells.value) AS min,
    median(cells.value) AS median,
    max(cells.value) AS max,
    bool_or(cells.sampled) AS sampled
FROM _derived.identified_by_signature('chosen_cells') AS cells
INNER JOIN _derived.metadata_maps USING (run)
INNER JOIN _facts.runs AS stored USING (run)
GROUP BY cells.path, cells.region, cells.kernel_id, metadata
HAVING count(cells.value) > 0;

-- One row per region and value of the metadata `keys`: statistics of `metric` over the selected runs.
-- `metric` is as in `region_values`, and `runs` as in `selected_runs`.
CREATE MACRO region_stats(metric, keys := [], runs := '*') AS TABLE
WITH region_cells AS (FROM _derived.region_cells(metric))

SELECT
    path,
    region,
    -- metadata: The group's value of each key, as in `metadata['variant']`.
    metadata,
    -- count: Runs that have a value.
    count,
    -- mean: Their mean.
    mean,
    -- std: Their sample standard deviation; NULL for one run.
    std,
    -- min: The least.
    min,
    -- median: The median.
    median,
    -- max: The greatest.
    max,
    sampled
FROM _derived.statistics('region_cells', keys, runs);

-- One row per kernel, path and value of the metadata `keys`: `region_stats` for `kernel_values`.
CREATE MACRO kernel_stats(metric, keys := [], runs := '*') AS TABLE
WITH kernel_cells AS (FROM _derived.kernel_cells(metric))

SELECT * FROM _derived.statistics('kernel_cells', keys, runs);
