-- One row per kernel, path and numeric metric, merged over launches by the metric's own rule.
CREATE VIEW kernel_metrics AS
SELECT
    run,
    path,
    kernel_sums.region,
    kernel_sums.kernel,
    kernel_sums.signature,
    kernel_sums.launches,
    kernel_sums.duration_ns,
    kernel_sums.calltree_gpu_time_s,
    kernel_sums.sampled,
    -- metric: Nsight Compute's name for it.
    merged.metric,
    -- value: The merged value. NULL for a setting that differs between the launches, or a sum that some lack.
    CASE WHEN merged.merged_by != 'sum' OR merged.measured_launches = kernel_sums.launches THEN merged.value END
        AS value,
    merged.unit,
    -- merged_by: `sum`, `min`, `max`, `constant`, `weighted mean` (by its denominator) or `time-weighted mean`.
    merged.merged_by,
    -- min_value: The least value of any launch.
    merged.min_value,
    -- max_value: The greatest value of any launch.
    merged.max_value,
    -- measured_launches: How many of the launches have this metric.
    merged.measured_launches
FROM _derived.merged_metrics(FALSE) AS merged
INNER JOIN _derived.kernel_sums USING (run, path, name_id);
