-- One row per value that only a second look has, under the launch of the first.
WITH run_values AS (
    SELECT metric_values.* FROM _facts.metric_values SEMI JOIN loading USING (file_id)
),

offered AS (
    SELECT pairs.run, pairs.look, pairs.file_id, pairs.ordinal,
        run_values.metric_id, run_values.value, run_values.text_id
    FROM run_values
    INNER JOIN _derived.launch_pairs AS pairs
        ON run_values.file_id = pairs.other_file_id AND run_values.ordinal = pairs.other_ordinal
)

SELECT run, file_id, metric_id, ordinal, value, text_id
FROM offered
ANTI JOIN run_values USING (file_id, ordinal, metric_id)
QUALIFY row_number() OVER (PARTITION BY file_id, ordinal, metric_id ORDER BY look) = 1
