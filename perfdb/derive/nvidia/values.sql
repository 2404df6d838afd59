-- Gives each launch a column for each formula input.
-- Needs: derive/nvidia/inputs
-- When: nvidia

-- One row per metric that a formula reads. Tensor counters and stalls go by their own names.
CREATE TEMP TABLE wanted_metrics AS
SELECT metric_id, metric, coalesce(input, metric) AS input, preference
FROM _facts.metrics
LEFT JOIN formula_inputs USING (metric)
WHERE
    input IS NOT NULL
    OR regexp_matches(metric, '^sm__ops_path_tensor_\w+\.sum(\.per_cycle_elapsed|\.peak_sustained)?$')
    AND metric NOT LIKE '%_realtime.%'
    OR regexp_matches(metric, substr(_derived.stall_metrics(), 7));

-- One row per launch and input that only an extra report has.
CREATE TEMP TABLE borrowed_inputs (file_id BIGINT, ordinal INTEGER, input VARCHAR, preference BIGINT, value DOUBLE);
