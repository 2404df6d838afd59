-- One row per kernel at a path for which the report and the call tree cannot be of the same work, and the sign of it.
WITH arguments AS (
    SELECT run, role, argument, list_sort(list_distinct(list(fingerprint))) AS fingerprints
    FROM _facts.arguments
    INNER JOIN loading USING (file_id)
    GROUP BY ALL
),

other_arguments AS (
    SELECT run, list(argument ORDER BY argument) AS names
    FROM (SELECT run, argument FROM arguments GROUP BY ALL HAVING NOT list_has_any(min(fingerprints), max(fingerprints)))
    GROUP BY ALL
),

profiled AS (
    SELECT
        run, path, name_id, count(*) AS launches, sum(duration_ns) AS duration_ns,
        list(DISTINCT grid_size * block_size) FILTER (grid_size * block_size > 0) AS sizes
    FROM _derived.launch_counts
    SEMI JOIN loading USING (file_id)
    WHERE kind = 'kernel'
    GROUP BY ALL
),

timed AS (
    SELECT
        run, path, name_id, _derived.total(calls) AS launches, 1e9 * sum(gpu_s) AS duration_ns,
        list(DISTINCT grid_size * block_size) FILTER (grid_size * block_size > 0) AS sizes
    FROM records
    WHERE activity = 'kernel'
    GROUP BY ALL
),

signs AS (
    SELECT
        run,
        path,
        name_id,
        other_arguments.names AS arguments,
        timed.duration_ns AS calltree_ns,
        -- Without the tree's count, the report may be a sample, which can only be too long.
        timed.duration_ns / timed.launches * profiled.launches AS expected_ns,
        CASE
            WHEN other_arguments.names IS NOT NULL THEN 'arguments'
            WHEN NOT list_has_any(profiled.sizes, timed.sizes) THEN 'sizes'
            -- Profiling changes a kernel's time, but not tenfold. Very short kernels are mostly overhead in one clock.
            WHEN greatest(
                profiled.duration_ns - 10 * coalesce(expected_ns, timed.duration_ns),
                coalesce(expected_ns, CASE WHEN coverage.complete THEN timed.duration_ns END)
                - 10 * profiled.duration_ns
            ) > 2e4 * profiled.launches THEN 'times'
            WHEN profiled.launches > timed.launches THEN 'counts'
        END AS sign
    FROM profiled
    INNER JOIN timed USING (run, path, name_id)
    INNER JOIN coverage USING (run)
    LEFT JOIN other_arguments USING (run)
)

-- Where a fifth of the time disagrees, the kernels that happen not to are no more to be trusted.
SELECT run, path, name_id, arguments, coalesce(sign, 'company') AS sign
FROM signs
WINDOW whole_run AS (PARTITION BY run)
QUALIFY signs.sign IS NOT NULL
    OR sum(calltree_ns) FILTER (signs.sign != 'counts') OVER whole_run > sum(calltree_ns) OVER whole_run / 5
