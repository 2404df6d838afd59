-- One row per kernel at a path: what the report counted, beside what the call tree timed.
WITH run_launches AS (
    SELECT launch_counts.* FROM _derived.launch_counts SEMI JOIN loading USING (file_id)
),

profiled AS (
    SELECT
        run,
        path,
        name_id,
        count(*) AS profiled_launches,
        _derived.common(device) AS device,
        list(CASE WHEN NOT is_average THEN duration_ns END) AS durations_ns,
        bool_or(match = 'partial' OR len(nvtx_path) = 0) AS is_loosely_placed,
        _derived.total(COLUMNS(* EXCLUDE (
            run, launch_id, file_id, ordinal, kind, rank, process_id, thread_id, stream, device,
            path_id, nvtx_path, path, name_id, place_id, match, is_average, grid_size, block_size, weights
        )))
    FROM run_launches
    GROUP BY run, path, name_id
),

timed AS (
    SELECT
        run,
        path,
        name_id,
        min(node_id) AS node_id,
        sum(gpu_time_s) AS calltree_gpu_time_s,
        _derived.total(calls)::BIGINT AS calltree_launches
    FROM _derived.nodes
    WHERE kind = 'kernel' AND run IN (SELECT loading.run FROM loading)
    GROUP BY ALL
),

processes AS (
    SELECT run, count(DISTINCT [file_id, process_id]) AS in_reports FROM run_launches GROUP BY ALL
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
    CASE WHEN reports.run IS NOT NULL THEN coalesce(profiled.profiled_launches, 0) END AS profiled_launches,
    CASE
        WHEN reports.run IS NULL THEN NULL
        WHEN profiled.profiled_launches IS NULL THEN TRUE
        ELSE coalesce(
            profiled.profiled_launches < timed.calltree_launches,
            NOT reports.complete OR coalesce(processes.in_reports < ranks.in_tree, FALSE)
        )
    END AS sampled,
    CASE WHEN profiled.run IS NOT NULL THEN coalesce(disagreements.sign != 'counts', FALSE)::DOUBLE END AS other_execution,
    -- The call tree's time, where it is that of the very launches that were counted.
    CASE
        WHEN disagreements.sign IS NOT NULL THEN NULL
        WHEN coalesce(
            profiled.profiled_launches = timed.calltree_launches,
            reports.complete AND processes.in_reports = ranks.in_tree
            -- A loose match may have drawn in the launches of a node that is left without any.
            AND NOT (
                profiled.is_loosely_placed
                AND bool_or(profiled.profiled_launches IS NULL) OVER (PARTITION BY run, name_id)
            )
        ) THEN timed.calltree_gpu_time_s * 1e9
    END AS comparable_calltree_ns,
    profiled.* EXCLUDE (run, path, name_id, profiled_launches, is_loosely_placed)
FROM profiled
FULL JOIN timed USING (run, path, name_id)
LEFT JOIN disagreements USING (run, path, name_id)
LEFT JOIN coverage AS reports USING (run)
LEFT JOIN processes USING (run)
LEFT JOIN ranks USING (run)
ORDER BY run, timed.node_id, path, name_id
