-- One row per launch and formula input that it has, with tensor counters under their metric's name.
WITH wanted AS (
    SELECT metrics.metric_id, coalesce(formula_inputs.input, metrics.metric) AS input, formula_inputs.preference
    FROM _facts.metrics
    LEFT JOIN formula_inputs USING (metric)
    WHERE
        formula_inputs.input IS NOT NULL
        OR regexp_matches(metric, '^sm__ops_path_tensor_\w+\.sum(\.per_cycle_elapsed|\.peak_sustained)?$')
),

run_values AS (
    SELECT file_id, ordinal, metric_id, value
    FROM _facts.metric_values
    WHERE file_id IN (SELECT loading.file_id FROM loading WHERE loading.look = 1)
    UNION ALL
    SELECT file_id, ordinal, metric_id, value
    FROM _derived.borrowed_values
    WHERE file_id IN (SELECT loading.file_id FROM loading)
)

SELECT file_id, ordinal, input, preference, value
FROM run_values
INNER JOIN wanted USING (metric_id)
WHERE value IS NOT NULL
