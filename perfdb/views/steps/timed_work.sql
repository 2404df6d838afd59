-- One row per clock, rank and thing that `compare` can time: a kernel, other GPU work, or a region's own CPU time.
WITH entered AS (
    SELECT run, rank, path, calls AS region_calls FROM rank_nodes WHERE activity IS NULL AND len(apis) = 0
),

launches AS (
    SELECT
        run,
        coalesce(rank, dense_rank() OVER (PARTITION BY file_id ORDER BY process_id) - 1) AS rank,
        path,
        name_id,
        duration_ns,
        var_samp(duration_ns) OVER (PARTITION BY run, place_id, grid_size) AS variance
    FROM _derived.launch_counts
    SEMI JOIN loading USING (file_id)
)

SELECT
    rank_nodes.run,
    'calltree' AS clock,
    rank_nodes.rank,
    rank_nodes.path,
    CASE WHEN activity = 'kernel' THEN 'kernel' ELSE 'copy' END AS kind,
    name_id,
    1e9 * sum(own_gpu_s) AS time_ns,
    _derived.total(calls)::BIGINT AS launches,
    sum(gpu_variance) AS variance,
    max(entered.region_calls)::BIGINT AS region_calls
FROM rank_nodes
LEFT JOIN entered
    ON (rank_nodes.run = entered.run AND rank_nodes.path = entered.path)
    AND rank_nodes.rank IS NOT DISTINCT FROM entered.rank
WHERE own_gpu_s > 1e-12 OR (activity = 'kernel' AND coalesce(own_gpu_s, calls) IS NOT NULL)
GROUP BY ALL
UNION ALL BY NAME
SELECT run, 'cpu' AS clock, rank, path, 'cpu' AS kind, 1e9 * greatest(sum(own_cpu_s), 0) AS time_ns
FROM rank_nodes
WHERE own_cpu_s IS NOT NULL
GROUP BY ALL
UNION ALL BY NAME
SELECT
    run, 'ncu' AS clock, rank::INTEGER AS rank, path, 'kernel' AS kind, name_id,
    _derived.total(duration_ns) AS time_ns, count(*) AS launches, sum(variance) AS variance
FROM launches
GROUP BY ALL
UNION ALL BY NAME
SELECT run, 'ncu' AS clock, path, 'kernel' AS kind, name_id
FROM _derived.kernel_counts
SEMI JOIN loading USING (run)
WHERE profiled_launches = 0
