-- One row per process of a timeline. A file of one rank has that rank; else its processes are numbered.
WITH processes AS (
    SELECT run, file_id, rank, process_id FROM _facts.api_calls INNER JOIN loading USING (file_id)
    UNION
    SELECT run, file_id, rank, process_id FROM _facts.gpu_activities INNER JOIN loading USING (file_id)
    UNION
    SELECT run, file_id, rank, process_id FROM _facts.ranges INNER JOIN loading USING (file_id)
)

SELECT
    run,
    file_id,
    process_id,
    coalesce(rank, row_number() OVER (PARTITION BY file_id ORDER BY process_id) - 1)::INTEGER AS rank
FROM processes
