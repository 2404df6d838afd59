-- One row per launch and metric, from all the looks at it.
CREATE VIEW _derived.launch_values AS
SELECT run, launch_id, path, name_id, duration_ns, metric_id, value, text_id
FROM _facts.metric_values
INNER JOIN _derived.launch_counts USING (file_id, ordinal)
UNION ALL
SELECT run, launch_id, path, name_id, duration_ns, metric_id, value, text_id
FROM _derived.borrowed_values
INNER JOIN _derived.launch_counts USING (run, file_id, ordinal);
