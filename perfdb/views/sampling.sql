-- What `perfdb profile` chooses its launches from.
-- Needs: derive/paths, views/launches, views/timelines/events

-- One row per launch that ncu would see, with the number by which it knows it. Older releases count by kernel,
-- newer ones by kernel and launch size.
CREATE VIEW _derived.invocations AS
WITH seen AS (
    SELECT run, rank, path, signature, grid_size, block_size, start_ns AS position, duration_ns FROM timeline_kernels
    UNION ALL
    SELECT run, rank, path, signature, grid_size, block_size, launch_id, duration_ns
    FROM launches
    INNER JOIN (SELECT run, launch_id, path FROM launch_nodes) AS places USING (run, launch_id)
)

SELECT
    run,
    rank,
    row_number() OVER (PARTITION BY run, rank, signature ORDER BY position) AS by_kernel,
    row_number() OVER (PARTITION BY run, rank, signature, grid_size, block_size ORDER BY position) AS by_size,
    hash(fold_numbers(path), signature) AS place,
    row_number() OVER (PARTITION BY run, rank, place ORDER BY position) AS at_place,
    sum(duration_ns) OVER (PARTITION BY run, place) AS place_ns
FROM seen
WHERE signature NOT LIKE '%nccl%';
