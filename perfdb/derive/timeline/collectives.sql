-- Matches collectives across ranks, by their group and position. Durations need no common clock.
-- Needs: derive/loading, derive/timeline/activities, derive/timeline/budget, derive/timeline/placing
-- When: timeline

-- Bytes in an element of a type, by PyTorch's names for it.
CREATE MACRO _derived.element_bytes(type) AS
CASE
    WHEN regexp_matches(type, '(?i)complex.*double') THEN 16
    WHEN regexp_matches(type, '(?i)double|long|complex') THEN 8
    WHEN regexp_matches(type, '(?i)half|float16|short') THEN 2
    WHEN regexp_matches(type, '(?i)float[48]|char|byte|bool') THEN 1
    WHEN regexp_matches(type, '(?i)float|int') THEN 4
END;

-- One row per collective and rank that took part.
CREATE TABLE _derived.collective_calls AS
WITH seen AS (
    SELECT
        run, rank, file_id, path_id, start_ns, end_ns - start_ns AS duration_ns, process_group, group_size,
        -- One kernel serves several operations, which PyTorch's range around it tells apart.
        coalesce(operation, if(path[-1] ^@ 'nccl:', path[-1], NULL),
            nullif(regexp_extract(signature, '(?i)kernel_([a-z]+)', 1), ''), labels[1]) AS name,
        elements * _derived.element_bytes(element_type) AS bytes
    FROM _derived.placed_activities
    SEMI JOIN (SELECT DISTINCT file_id, name_id FROM events WHERE category = 'communication') AS kernels
        USING (file_id, name_id)
    INNER JOIN _facts.kernel_names USING (name_id)
    INNER JOIN _derived.timeline_paths USING (run, file_id, path_id)
    LEFT JOIN (SELECT DISTINCT * FROM _facts.collectives) AS described USING (file_id, process_id, correlation)
    UNION ALL BY NAME
    SELECT run, rank, file_id, path_id, start_ns, end_ns - start_ns AS duration_ns, text AS name
    FROM placed_calls
    SEMI JOIN (SELECT text_id AS name_id FROM _facts.texts WHERE text ^@ 'MPI_') AS mpi USING (name_id)
    INNER JOIN _facts.texts ON name_id = text_id
    INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
    WHERE regexp_matches(text, '^MPI_(All|Barrier|Bcast|Gather|Reduce|Scatter|Scan)')
    UNION ALL BY NAME
    SELECT run, rank, file_id, coalesce(path_id, 0) AS path_id, start_ns, end_ns - start_ns AS duration_ns, name
    FROM _derived.placed_ranges
    SEMI JOIN loading USING (file_id)
    WHERE name ^@ 'gloo:'
        OR (domain = 'MPI' AND regexp_matches(name, '^MPI_(All|Barrier|Bcast|Gather|Reduce|Scatter|Scan)'))
),

numbered AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY run, rank, name, process_group ORDER BY start_ns) - 1 AS position,
        count(*) OVER (PARTITION BY run, rank, name, process_group) AS of_rank
    FROM seen
)

SELECT
    * EXCLUDE (of_rank),
    count(*) OVER one AS ranks,
    -- Where the ranks recorded different numbers of them, positions say nothing.
    CASE WHEN ranks > 1 AND min(of_rank) OVER series = max(of_rank) OVER series
        THEN min(duration_ns) OVER one END AS transfer_ns
FROM numbered
WINDOW series AS (PARTITION BY run, name, process_group), one AS (PARTITION BY run, name, process_group, position);
