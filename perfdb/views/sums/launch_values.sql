-- One row per launch and metric, from all the looks at it.
CREATE VIEW _derived.launch_values AS
SELECT
    run, _derived.launch_id(file_id, ordinal) AS launch_id, file_id, ordinal, metric_id, value, text_id,
    1::DOUBLE AS input_factor
FROM _facts.metric_values
INNER JOIN _derived.first_looks USING (file_id)
UNION ALL
SELECT
    run, _derived.launch_id(file_id, ordinal) AS launch_id, file_id, ordinal, metric_id, value, text_id,
    input_factor
FROM _derived.borrowed_values;
