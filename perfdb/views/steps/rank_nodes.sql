-- One row per node of a call tree and rank. A node is known by its regions, the API calls below them and its activity.
WITH measured AS (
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

    -- Rule 6 of the join: without kernel nodes, launches hang under their NVTX paths, after the tree's own.
    SELECT run, path, []::VARCHAR[] AS apis, 'kernel' AS activity, name_id,
        (1::BIGINT << 62) + first_ordinal AS position
    FROM matches
    WHERE match = 'nvtx'
),

levels AS (
    SELECT *, len(path) + len(apis) + (activity IS NOT NULL)::INTEGER AS own_level,
        unnest(range(own_level + 1)) AS level
    FROM measured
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
    sum(cpu_s) FILTER (level = own_level) AS own_cpu_s,
    sum(gpu_s) FILTER (level = own_level) AS own_gpu_s,
    sum(cpu_s) AS all_cpu_s,
    sum(gpu_s) AS all_gpu_s,
    sum(gpu_variance) FILTER (level = own_level) AS gpu_variance,
    max(COLUMNS('^[cg]pu_(min|mean|max)_s$')) FILTER (level = own_level)
FROM levels
GROUP BY ALL
