-- One row per region and numeric metric, merged over the launches at or below it as in `kernel_metrics`.
CREATE VIEW region_metrics AS
SELECT
    run,
    path,
    region_sums.region,
    region_sums.depth,
    region_sums.is_leaf,
    region_sums.sampled,
    merged.metric,
    -- value: The merged value. NULL for a sum that would not be the total, since launches were skipped or lack it.
    CASE
        WHEN merged.merged_by != 'sum' THEN merged.value
        WHEN region_sums.sampled IS NOT TRUE AND merged.measured_launches = region_sums.launches THEN merged.value
    END AS value,
    merged.unit,
    merged.merged_by,
    merged.min_value,
    merged.max_value,
    merged.measured_launches
FROM _derived.merged_metrics(TRUE) AS merged
INNER JOIN _derived.region_sums USING (run, path);
