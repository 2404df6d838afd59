-- Adds up the launches of each kernel, and sets the call tree's time beside them.
-- Needs: derive/counts/tables, derive/helpers, derive/join/places, derive/loading, derive/tree/nodes
-- Needs: derive/tree/records
-- When: counters

-- One row per kernel at a path that a report has.
CREATE TEMP TABLE profiled AS
WITH launches AS (
    SELECT * FROM _derived.launch_places SEMI JOIN loading USING (file_id)
),

operations AS (
    SELECT run, place_id, list({ 'precision': precision, 'flops': flops, 'launches': launches, 'least_ns': least_ns })
        AS flops
    FROM (
        SELECT run, place_id, precision, sum(flops) AS flops, count(flops) AS launches,
            _derived.total(least_ns) AS least_ns
        FROM launch_flops
        INNER JOIN launches USING (launch_id)
        GROUP BY ALL
    )
    GROUP BY ALL
),

counts AS (
    SELECT
        run,
        path,
        name_id,
        place_id,
        count(*) AS profiled_launches,
        _derived.common(device) AS device,
        list_distinct(flatten(list(substitutes))) AS substitutes,
        list(CASE WHEN NOT is_average THEN duration_ns END) AS durations,
        list(DISTINCT grid_size * block_size) FILTER (grid_size * block_size > 0) AS sizes,
        bool_and(kind = 'kernel') AS is_kernel,
        bool_or(match = 'partial' OR len(nvtx_path) = 0) AS is_loosely_placed,
        _derived.total(COLUMNS(lambda name: _derived.is_count(name)))
    FROM launches
    LEFT JOIN (SELECT * FROM _derived.launch_counts SEMI JOIN launches USING (launch_id)) USING (run, launch_id)
    GROUP BY run, path, name_id, place_id
)

SELECT counts.*, operations.flops FROM counts LEFT JOIN operations USING (run, place_id);

-- One row per kernel at a path that a call tree has.
CREATE TEMP TABLE timed AS
SELECT
    run,
    path,
    name_id,
    min(node_id) AS node_id,
    sum(gpu_time_s) AS calltree_gpu_time_s,
    _derived.total(calls)::BIGINT AS calltree_launches
FROM _derived.nodes
SEMI JOIN loading USING (run)
WHERE kind = 'kernel'
GROUP BY ALL;

-- One row per run with a report: whether that holds every launch of the program. NULL if it is not known.
-- Reports of one rank have equal counts, so one that is known to be complete vouches for the others.
CREATE TEMP TABLE coverage AS
WITH ranks AS (
    SELECT run, max(complete) AS complete FROM loading WHERE role = 'report' GROUP BY run, coalesce(rank, 0)
),

-- A job that is killed between two launches leaves a report that looks whole. It shows in the time: under
-- a counter profiler kernels run slower, if anything, and never twice as fast.
too_short AS (
    SELECT run FROM profiled INNER JOIN timed USING (run, path, name_id)
    GROUP BY run
    HAVING sum(duration_ns) < 1e9 * sum(calltree_gpu_time_s) / 2
)

SELECT
    run,
    CASE
        WHEN NOT bool_and(complete) OR run IN (SELECT too_short.run FROM too_short) THEN FALSE
        WHEN count(complete) = count(*) THEN TRUE
    END AS complete
FROM ranks
GROUP BY run;

-- One row per kernel at a path for which the report and the call tree cannot be of the same work, and the sign of it.
CREATE TABLE _derived.disagreements AS
WITH arguments AS (
    SELECT run, role, argument, list(DISTINCT fingerprint) AS fingerprints
    FROM _facts.arguments
    INNER JOIN loading USING (file_id)
    GROUP BY ALL
),

other_arguments AS (
    SELECT tree.run, list(tree.argument ORDER BY tree.argument) AS arguments
    FROM arguments AS tree
    INNER JOIN arguments AS report USING (run, argument)
    WHERE tree.role = 'tree' AND report.role = 'report' AND NOT list_has_any(tree.fingerprints, report.fingerprints)
    GROUP BY ALL
),

shapes AS (
    SELECT run, path, name_id, list(DISTINCT grid_size * block_size) AS sizes FROM records
    WHERE grid_size * block_size > 0
    GROUP BY ALL
),

signs AS (
    SELECT
        run,
        path,
        name_id,
        other_arguments.arguments,
        1e9 * calltree_gpu_time_s AS tree_ns,
        tree_ns / calltree_launches * profiled_launches AS expected_ns,
        CASE
            WHEN other_arguments.arguments IS NOT NULL THEN 'arguments'
            WHEN NOT list_has_any(profiled.sizes, shapes.sizes) THEN 'sizes'
            -- Profiling changes a kernel's time, but not tenfold. Very short kernels are mostly overhead in one clock.
            WHEN greatest(
                duration_ns - 10 * coalesce(expected_ns, tree_ns),
                -- A kernel that waits for managed memory does so only outside ncu.
                CASE WHEN run NOT IN (
                    SELECT records.run FROM records INNER JOIN _facts.texts ON records.name_id = text_id
                    WHERE text LIKE '%unified%'
                ) THEN coalesce(expected_ns, CASE WHEN coverage.complete THEN tree_ns END) - 10 * duration_ns END
            ) > 2e4 * profiled_launches THEN 'times'
            WHEN profiled_launches > calltree_launches THEN 'counts'
        END AS sign
    FROM profiled
    INNER JOIN timed USING (run, path, name_id)
    INNER JOIN coverage USING (run)
    LEFT JOIN shapes USING (run, path, name_id)
    LEFT JOIN other_arguments USING (run)
    WHERE is_kernel AND calltree_gpu_time_s IS NOT NULL
)

-- Where a fifth of the time disagrees, the kernels that happen not to are no more to be trusted.
SELECT run, path, name_id, arguments, coalesce(sign, 'company') AS sign
FROM signs
WINDOW whole_run AS (PARTITION BY run)
QUALIFY signs.sign IS NOT NULL
    OR sum(tree_ns) FILTER (signs.sign != 'counts') OVER whole_run > sum(tree_ns) OVER whole_run / 5;

-- One row per kernel at a path of a run with a report.
CREATE TABLE _derived.kernel_counts AS
WITH processes AS (
    SELECT run, count(DISTINCT [file_id, process_id]) AS in_reports
    FROM _derived.launch_places
    SEMI JOIN loading USING (file_id)
    GROUP BY ALL
),

ranks AS (
    SELECT run, nullif(count(DISTINCT rank), 0) AS in_tree FROM records WHERE activity = 'kernel' GROUP BY ALL
)

SELECT
    run,
    path,
    name_id,
    hash(path, name_id) AS place_id,
    timed.node_id,
    timed.calltree_gpu_time_s,
    timed.calltree_launches,
    coalesce(profiled.profiled_launches, 0) AS profiled_launches,
    profiled.profiled_launches IS NULL OR coalesce(
        profiled.profiled_launches < timed.calltree_launches,
        NOT coverage.complete OR coalesce(processes.in_reports < ranks.in_tree, FALSE)
    ) AS sampled,
    coalesce(disagreements.sign != 'counts', FALSE) AS other_execution,
    -- The call tree's time, where it is that of the very launches that were counted.
    CASE
        WHEN disagreements.sign IS NULL AND coalesce(
            profiled.profiled_launches = timed.calltree_launches,
            coverage.complete AND processes.in_reports = ranks.in_tree
            -- A loose match may have drawn in the launches of a node that is left without any.
            AND NOT (
                profiled.is_loosely_placed
                AND bool_or(profiled.profiled_launches IS NULL) OVER (PARTITION BY run, name_id)
            )
        ) THEN timed.calltree_gpu_time_s * 1e9
    END AS comparable_calltree_ns,
    profiled.device,
    profiled.substitutes,
    profiled.durations,
    profiled.flops,
    COLUMNS(lambda name: _derived.is_count(name))
FROM profiled
FULL JOIN timed USING (run, path, name_id)
INNER JOIN coverage USING (run)
LEFT JOIN (SELECT * FROM _derived.disagreements SEMI JOIN loading USING (run)) AS disagreements
    USING (run, path, name_id)
LEFT JOIN processes USING (run)
LEFT JOIN ranks USING (run)
ORDER BY run, timed.node_id, path, name_id;

-- The operations of one precision in a list of `flops`; unknown unless all the launches counted them.
CREATE MACRO _derived.flops_in(flops, wanted, all_launches) AS
CASE WHEN list_sum(list_transform(flops,
    lambda part: part.launches * (part.precision = wanted)::INTEGER)) = all_launches
    THEN list_sum(list_transform(flops, lambda part: CASE WHEN part.precision = wanted THEN part.flops ELSE 0 END)) END;

-- Their least time; unknown unless all the launches that have any know it.
CREATE MACRO _derived.least_ns_in(flops, wanted) AS
nullif(list_sum(list_transform(flops, lambda part: CASE
    WHEN part.precision = wanted AND part.flops > 0 THEN coalesce(part.least_ns, 'infinity'::DOUBLE) ELSE 0
END)), 'infinity'::DOUBLE);

-- One row per kernel at a path and reason for stalls.
CREATE TABLE _derived.stall_counts AS
SELECT run, path, name_id, reason, meaning, sum(cycles) AS cycles
FROM launch_stalls
INNER JOIN _derived.launch_places USING (launch_id)
GROUP BY ALL;
