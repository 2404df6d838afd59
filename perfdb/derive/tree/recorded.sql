-- Call trees that a profiler summed up itself.
-- Needs: derive/loading
-- Fills: derive/tree/records
-- When: tree_records

INSERT INTO records BY NAME
WITH run_paths AS (
    SELECT loading.run, loading.role, loading.rank AS file_rank, paths.*
    FROM _facts.paths
    INNER JOIN loading USING (file_id)
),

nvtx_names AS (
    SELECT DISTINCT run, unnest(path) AS name FROM run_paths WHERE role = 'report'
),

-- Caliper drops the bytes that are not ASCII. They come back where only one name fits.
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
LEFT JOIN restored USING (run);
