-- The call tree, from the records of all sources.
-- Needs: derive/helpers, derive/join/places, derive/loading, derive/tree/records

-- One row per node of a call tree and rank. A node is known by its regions, the API calls below them and its activity.
CREATE TEMP TABLE rank_nodes AS
WITH timed AS (
    SELECT
        * EXCLUDE (cpu_s, gpu_s),
        coalesce(cpu_s, cpu_inclusive_s) AS cpu_s,
        coalesce(gpu_s, gpu_inclusive_s) AS gpu_s
    FROM records

    UNION ALL BY NAME

    -- An inclusive time is also part of its parent's, so the parent's own time is that much less.
    SELECT
        run,
        rank,
        CASE WHEN len(apis) = 0 AND activity IS NULL THEN array_pop_back(path) ELSE path END AS path,
        CASE WHEN activity IS NULL THEN array_pop_back(apis) ELSE apis END AS apis,
        -cpu_inclusive_s AS cpu_s,
        -gpu_inclusive_s AS gpu_s
    FROM records
    WHERE
        coalesce(cpu_inclusive_s, gpu_inclusive_s) IS NOT NULL
        AND len(records.path) + len(records.apis) + (activity IS NOT NULL)::INTEGER > 1

    UNION ALL BY NAME

    -- Without kernel nodes, launches hang under their NVTX paths, after the tree's own.
    SELECT run, path, []::VARCHAR[] AS apis, 'kernel' AS activity, name_id,
        (1::BIGINT << 62) + min(ordinal) AS position
    FROM _derived.launch_places
    SEMI JOIN loading USING (file_id)
    WHERE match = 'nvtx'
    GROUP BY ALL
),

levels AS (
    SELECT *, len(path) + len(apis) + (activity IS NOT NULL)::INTEGER AS own_level,
        unnest(range(own_level + 1)) AS level
    FROM timed
)

SELECT
    run,
    rank,
    list_slice(levels.path, 1, level) AS path,
    list_slice(levels.apis, 1, greatest(level - len(levels.path), 0)) AS apis,
    CASE WHEN level = own_level THEN levels.activity END AS activity,
    CASE WHEN level = own_level THEN levels.name_id END AS name_id,
    level,
    min(position) AS position,
    sum(calls) FILTER (level = own_level) AS calls,
    sum(untimed_calls) FILTER (level = own_level) AS untimed_calls,
    sum(cpu_s) FILTER (level = own_level) AS own_cpu_s,
    sum(gpu_s) FILTER (level = own_level) AS own_gpu_s,
    sum(cpu_s) AS all_cpu_s,
    sum(gpu_s) AS all_gpu_s,
    sum(gpu_variance) FILTER (level = own_level) AS gpu_variance,
    max(COLUMNS('^[cg]pu_(min|mean|max)_s$')) FILTER (level = own_level)
FROM levels
GROUP BY ALL;

-- One row per node of a call tree, over all ranks.
CREATE TABLE _derived.nodes AS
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
    AND parent.apis = CASE WHEN node.activity IS NULL THEN array_pop_back(node.apis) ELSE node.apis END;

-- One row per kernel of a run: the shortest of its labels that no other kernel of the run has.
CREATE TABLE _derived.kernel_labels AS
WITH used AS (
    SELECT run, name_id FROM records WHERE activity = 'kernel'
    UNION
    SELECT run, name_id FROM _derived.launch_places SEMI JOIN loading USING (file_id)
),

candidates AS (
    SELECT run, name_id, signature, unnest(labels) AS label, generate_subscripts(labels, 1) AS detail
    FROM used
    INNER JOIN _facts.kernel_names USING (name_id)
),

counted AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY run, label) AS holders,
        row_number() OVER (PARTITION BY run, label ORDER BY signature) AS holder
    FROM candidates
)

SELECT
    run,
    name_id,
    arg_min(CASE WHEN holders = 1 THEN label ELSE label || ' (' || holder || ')' END, (holders > 1, detail)) AS kernel
FROM counted
GROUP BY ALL;
