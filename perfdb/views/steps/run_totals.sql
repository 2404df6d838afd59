-- One row per run: its wall-clock time, the ranks of its job, and what kinds of time it has.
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
        bool_or(activity = 'kernel' OR regexp_matches(apis[-1], 'Launch(Kernel|Cooperative)|GraphLaunch')) AS ran_kernels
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
LEFT JOIN samples USING (run)
