-- One row per kernel, path and value of the metadata `keys`: `region_stats` for `kernel_values`.
CREATE MACRO kernel_stats(metric, keys := [], runs := '*') AS TABLE
SELECT * FROM _derived.statistics('kernel', metric, keys, runs);
