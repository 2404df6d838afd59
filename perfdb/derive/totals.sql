-- The times that comparisons read.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/join/places, derive/loading
-- Needs: derive/timeline/activities, derive/tree/nodes

-- One row per clock, rank and thing that `compare` can time: a kernel, other GPU work, or a region's own CPU time.
CREATE TABLE _derived.timed_work AS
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
    FROM _derived.launch_places
    SEMI JOIN loading USING (file_id)
    INNER JOIN _derived.launch_counts USING (run, launch_id)
)

SELECT
    rank_nodes.run,
    'calltree' AS clock,
    rank_nodes.rank,
    rank_nodes.path,
    CASE WHEN activity = 'kernel' THEN 'kernel' ELSE 'copy' END AS kind,
    name_id,
    -- A few launches of unknown time count as average ones; more would let a slowdown hide.
    1e9 * sum(own_gpu_s) * CASE
        WHEN coalesce(sum(untimed_calls), 0) = 0 THEN 1
        WHEN sum(untimed_calls) <= sum(calls) / 100 THEN sum(calls) / (sum(calls) - sum(untimed_calls))
    END AS time_ns,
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
WHERE profiled_launches = 0;

-- One row per run: its wall-clock time, the ranks of its job, and what kinds of time it has.
CREATE TABLE _derived.run_totals AS
WITH spans AS (
    -- From the first GPU event to the last, which leaves out the start-up that varies most.
    SELECT run, max(end_ns) - min(start_ns) AS span_ns
    FROM _derived.placed_activities
    SEMI JOIN loading USING (file_id)
    GROUP BY run, file_id, process_id
),

trees AS (
    SELECT
        run,
        1e9 * max(all_cpu_s) FILTER (level = 0 AND rank IS NOT NULL) AS cpu_ns,
        bool_or(activity = 'kernel' OR regexp_matches(apis[-1], 'Launch(Kernel|Cooperative)|GraphLaunch'))
            AS ran_kernels
    FROM rank_nodes
    GROUP BY run
),

jobs AS (
    SELECT run, max(try_cast(value AS INTEGER)) AS world_size
    FROM _facts.metadata
    INNER JOIN loading USING (file_id)
    WHERE key IN ('mpi.world.size', 'torch.world_size')
    GROUP BY run
),

clocks AS (
    SELECT run, list(DISTINCT clock) AS clocks
    FROM _derived.timed_work
    SEMI JOIN loading USING (run)
    WHERE time_ns IS NOT NULL
        OR (clock = 'calltree' AND run IN (SELECT rank_nodes.run FROM rank_nodes WHERE own_gpu_s > 0))
    GROUP BY run
),

samples AS (
    SELECT run, bool_or(sampled AND profiled_launches > 0) AS is_sampled
    FROM _derived.kernel_counts
    SEMI JOIN loading USING (run)
    GROUP BY run
)

SELECT
    run,
    coalesce(longest.span_ns, trees.cpu_ns) AS wall_ns,
    longest.span_ns IS NOT NULL AS has_timeline,
    jobs.world_size,
    coalesce(trees.ran_kernels, FALSE) AS ran_kernels,
    coalesce(clocks.clocks, []) AS clocks,
    coalesce(samples.is_sampled, FALSE) AS is_sampled
FROM (SELECT DISTINCT run FROM loading) AS derived
LEFT JOIN (SELECT run, max(span_ns) AS span_ns FROM spans GROUP BY run) AS longest USING (run)
LEFT JOIN trees USING (run)
LEFT JOIN jobs USING (run)
LEFT JOIN clocks USING (run)
LEFT JOIN samples USING (run);
