-- One row per kernel of a run: the shortest of its labels that no other kernel of the run has.
WITH used AS (
    SELECT run, name_id FROM records WHERE activity = 'kernel'
    UNION
    SELECT run, name_id FROM matches
),

candidates AS (
    SELECT run, name_id, signature, unnest(labels) AS label, generate_subscripts(labels, 1) AS detail
    FROM used
    INNER JOIN _facts.kernel_names USING (name_id)
),

counted AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY run, label) AS holders,
        row_number() OVER (PARTITION BY run, label ORDER BY signature) AS holder
    FROM candidates
)

SELECT
    run,
    name_id,
    arg_min(CASE WHEN holders = 1 THEN label ELSE label || ' (' || holder || ')' END, (holders > 1, detail)) AS kernel
FROM counted
GROUP BY ALL
