-- One row per node of a call tree, over all ranks.
WITH numbered AS (
    SELECT
        run,
        path,
        apis,
        activity,
        name_id,
        row_number() OVER (PARTITION BY run ORDER BY level > 0, min(position), level, path, apis, name_id) - 1
            AS node_id,
        sum(calls)::BIGINT AS calls,
        nullif(count(rank), 0) AS ranks,
        sum(own_cpu_s) AS cpu_time_s,
        sum(own_gpu_s) AS gpu_time_s,
        sum(all_cpu_s) AS cpu_time_inclusive_s,
        sum(all_gpu_s) AS gpu_time_inclusive_s,
        -- A summary over ranks records the spread itself.
        coalesce(max(cpu_min_s), min(all_cpu_s) FILTER (rank IS NOT NULL)) AS cpu_time_min_s,
        coalesce(max(cpu_mean_s), avg(all_cpu_s) FILTER (rank IS NOT NULL)) AS cpu_time_mean_s,
        coalesce(max(cpu_max_s), max(all_cpu_s) FILTER (rank IS NOT NULL)) AS cpu_time_max_s,
        coalesce(max(gpu_min_s), min(all_gpu_s) FILTER (rank IS NOT NULL)) AS gpu_time_min_s,
        coalesce(max(gpu_mean_s), avg(all_gpu_s) FILTER (rank IS NOT NULL)) AS gpu_time_mean_s,
        coalesce(max(gpu_max_s), max(all_gpu_s) FILTER (rank IS NOT NULL)) AS gpu_time_max_s
    FROM rank_nodes
    GROUP BY run, path, apis, activity, name_id, level
)

SELECT
    node.run,
    node.node_id,
    parent.node_id AS parent_id,
    coalesce(node.activity, CASE WHEN len(node.apis) > 0 THEN 'api' ELSE 'region' END) AS kind,
    node.path,
    node.apis,
    node.name_id,
    node.calls,
    node.ranks,
    -- Subtraction leaves dust far below a nanosecond, and rounded inputs can leave less than nothing.
    round(_derived.headroom(COLUMNS('_time_'), 0), 12)
FROM numbered AS node
LEFT JOIN (SELECT run, path, apis, node_id FROM numbered WHERE activity IS NULL) AS parent
    ON node.run = parent.run
    AND node.node_id > 0
    AND parent.path
        = CASE WHEN len(node.apis) = 0 AND node.activity IS NULL THEN array_pop_back(node.path) ELSE node.path END
    AND parent.apis = CASE WHEN node.activity IS NULL THEN array_pop_back(node.apis) ELSE node.apis END
