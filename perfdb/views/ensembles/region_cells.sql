-- One row per region with any metric or column, in its own type. A metric's name tells which tool recorded it.
CREATE MACRO _derived.region_cells(metric) AS TABLE
SELECT * FROM query(_derived.column_query(
    metric,
    'run, path, region, sampled',
    ['regions', 'region_instruction_roofline', 'region_flop_roofline'],
    CASE
        WHEN regexp_matches(metric, '__|^(thread_)?inst_executed|^memory_|: ') THEN 'region_metrics'
        ELSE '_derived.recorded_metrics'
    END
));
