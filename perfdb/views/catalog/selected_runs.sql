-- One row per run that `selection` picks: a run's name, a list of names, a glob,
-- or `KEY=VALUE[,KEY=VALUE]` with globs as values.
CREATE MACRO selected_runs(selection) AS TABLE
WITH terms AS (
    SELECT split_part(term, '=', 1) AS key, substr(term, length(key) + 2) AS pattern
    FROM unnest(string_split(selection::VARCHAR, ',')) AS split (term)
    WHERE contains(selection::VARCHAR, '=') AND typeof(selection) != 'VARCHAR[]'
),

described AS (
    SELECT run_metadata.run
    FROM run_metadata
    INNER JOIN terms USING (key)
    WHERE run_metadata.value = terms.pattern OR run_metadata.value GLOB terms.pattern
    GROUP BY run_metadata.run
    HAVING count(*) = len(string_split(selection::VARCHAR, ','))
)

SELECT run
FROM _facts.runs
WHERE CASE
    WHEN typeof(selection) = 'VARCHAR[]' THEN list_contains(selection::VARCHAR[], run)
    WHEN selection::VARCHAR IN (SELECT named.run FROM _facts.runs AS named) THEN run = selection::VARCHAR
    ELSE run GLOB selection::VARCHAR OR run IN (SELECT described.run FROM described)
END;
