-- One row per formula input of a launch that is being derived, with tensor counters under their metric's name.
CREATE VIEW _derived.known_inputs AS
WITH wanted AS (
    SELECT metrics.metric_id, coalesce(formula_inputs.input, metrics.metric) AS input, formula_inputs.preference
    FROM _facts.metrics
    LEFT JOIN formula_inputs USING (metric)
    WHERE
        formula_inputs.input IS NOT NULL
        OR regexp_matches(metric, '^sm__ops_path_tensor_\w+\.sum(\.per_cycle_elapsed|\.peak_sustained)?$')
)

SELECT file_id, ordinal, input, preference, value * input_factor AS value
FROM _derived.launch_values
INNER JOIN wanted USING (metric_id)
WHERE
    list_contains(getvariable('runs_to_derive')::VARCHAR[], run)
    AND ordinal BETWEEN getvariable('first_ordinal') AND getvariable('last_ordinal')
    AND value IS NOT NULL;
