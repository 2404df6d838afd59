-- One row per region of a run. The root, with an empty path, stands for the whole run.
-- Times are the call tree's and add up over ranks. Own time leaves out the regions inside, but not API calls.
CREATE VIEW regions AS
WITH members AS (
    SELECT
        run,
        path,
        node_id,
        CASE WHEN kind = 'region' THEN calls END AS calls,
        cpu_time_s,
        gpu_time_s,
        CASE WHEN kind = 'kernel' THEN gpu_time_s END AS kernel_time_s,
        CASE WHEN kind = 'memory' THEN gpu_time_s END AS copy_time_s
    FROM _derived.nodes
    UNION ALL BY NAME
    SELECT run, path, coalesce(profiled_launches, calltree_launches) AS launches, duration_ns, sampled
    FROM _derived.kernel_counts
),

below AS (
    SELECT
        * EXCLUDE (path),
        len(members.path) AS member_depth,
        unnest(_derived.prefixes(_derived.folded(members.path))) AS path,
        -- Where a run measures a thing at all, a region without any of it has 0.
        0 * max(launches) OVER whole_run AS no_launches,
        0 * max(gpu_time_s) OVER whole_run AS no_gpu_time,
        0 * max(coalesce(kernel_time_s, copy_time_s)) OVER whole_run AS no_activity
    FROM members
    WINDOW whole_run AS (PARTITION BY run)
)

SELECT
    run,
    path,
    _derived.region_of(path) AS region,
    -- depth: The length of `path`.
    len(path) AS depth,
    -- is_leaf: True if no region lies inside it; in a roofline, none with kernels.
    max(member_depth) = len(path) AS is_leaf,
    -- node_id: Its node in `calltree`; NULL if only unmatched launches have this path.
    min(node_id) FILTER (member_depth = len(path)) AS node_id,
    -- calls: How often it was entered, where the tree counts that.
    sum(calls) FILTER (member_depth = len(path))::BIGINT AS calls,
    -- launches: Its own launches, counted as in `kernels`.
    coalesce(sum(launches) FILTER (member_depth = len(path)), max(no_launches))::BIGINT AS launches,
    -- launches_inclusive: Launches at or below it.
    coalesce(sum(launches), max(no_launches))::BIGINT AS launches_inclusive,
    -- kernel_time_s: GPU time of its own kernels.
    coalesce(sum(kernel_time_s) FILTER (member_depth = len(path)), max(no_activity)) AS kernel_time_s,
    -- kernel_time_inclusive_s: GPU time of the kernels at or below it.
    coalesce(sum(kernel_time_s), max(no_activity)) AS kernel_time_inclusive_s,
    -- copy_time_s: GPU time of its own copies and memsets.
    coalesce(sum(copy_time_s) FILTER (member_depth = len(path)), max(no_activity)) AS copy_time_s,
    -- copy_time_inclusive_s: GPU time of the copies and memsets at or below it.
    coalesce(sum(copy_time_s), max(no_activity)) AS copy_time_inclusive_s,
    -- gpu_time_s: All its own GPU time.
    coalesce(sum(gpu_time_s) FILTER (member_depth = len(path)), max(no_gpu_time)) AS gpu_time_s,
    coalesce(sum(gpu_time_s), max(no_gpu_time)) AS gpu_time_inclusive_s,
    -- cpu_time_s: Its own CPU time.
    sum(cpu_time_s) FILTER (member_depth = len(path)) AS cpu_time_s,
    sum(cpu_time_s) AS cpu_time_inclusive_s,
    -- duration_inclusive_ns: Nsight Compute's time for the launches at or below it; NULL if those are a sample.
    CASE WHEN bool_or(sampled) IS NOT TRUE THEN sum(duration_ns) END AS duration_inclusive_ns,
    bool_or(sampled) AS sampled
FROM below
GROUP BY run, path;
