-- One row per region and value of the metadata `keys`: statistics of `metric` over the selected runs.
-- `metric` is as in `region_values`, and `runs` as in `selected_runs`.
CREATE MACRO region_stats(metric, keys := [], runs := '*') AS TABLE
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
FROM _derived.statistics('region', metric, keys, runs);
