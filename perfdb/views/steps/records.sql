-- One row per measurement in a call tree, whichever tool made it.
WITH run_paths AS (
    SELECT loading.run, loading.role, loading.lane, loading.rank AS file_rank, paths.*
    FROM _facts.paths
    INNER JOIN loading USING (file_id)
),

nvtx_names AS (
    SELECT DISTINCT run, unnest(path) AS name FROM run_paths WHERE role = 'report'
),

-- Rule 2 of the join: Caliper drops the bytes that are not ASCII. They come back where only one name fits.
restorable AS (
    SELECT run, regexp_replace(name, '[^\x00-\x7F]', '', 'g') AS stripped, min(name) AS whole
    FROM nvtx_names
    GROUP BY ALL
    HAVING count(*) = 1 AND whole != stripped
),

restored AS (
    SELECT run, map(list(stripped), list(whole)) AS names FROM restorable GROUP BY run
)

SELECT
    run_paths.run,
    tree_records.* EXCLUDE (path_id, rank),
    -- A rank's own file may not know that it is one of many.
    coalesce(nullif(tree_records.rank, 0), run_paths.file_rank, tree_records.rank) AS rank,
    list_transform(run_paths.path, lambda name: coalesce(restored.names[name], name)) AS path,
    run_paths.apis
FROM _facts.tree_records
INNER JOIN run_paths USING (file_id, path_id)
LEFT JOIN restored USING (run)

UNION ALL BY NAME

SELECT * FROM timeline_records

UNION ALL BY NAME

-- A survey stands in for a call tree where the run has none.
SELECT run, file_id, position, 0 AS rank, [name] AS path, []::VARCHAR[] AS apis, self_time_s AS cpu_s
FROM _facts.cpu_loops
INNER JOIN loading USING (file_id)
WHERE run NOT IN (SELECT trees.run FROM loading AS trees WHERE trees.role = 'tree')
