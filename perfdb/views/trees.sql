-- Call trees.
-- Needs: derive/counts/kernels, derive/helpers, derive/paths, derive/tree/nodes, derive/tree/recorded_values
-- Needs: views/sums

-- One row per node of a run's call tree. Node 0 is the root. Times add up over ranks.
-- Other columns: runs
CREATE VIEW calltree AS
SELECT
    run,
    -- node_id: Unique in the run; parents come before their children.
    nodes.node_id,
    -- parent_id: The parent's `node_id`; NULL for the root.
    nodes.parent_id,
    -- kind: `region`, `api`, `kernel` or `memory`.
    nodes.kind,
    -- name: The region's or API call's name, the kernel's signature, or the kind of copy.
    CASE nodes.kind
        WHEN 'region' THEN coalesce(_derived.folded(nodes.path)[-1], '(root)')
        WHEN 'api' THEN nodes.apis[-1]
        WHEN 'kernel' THEN kernel_names.signature
        ELSE texts.text
    END AS name,
    -- kernel: The kernel's short name, unique in the run.
    kernel_labels.kernel,
    -- path: The regions' names from the outermost down to its own: a region's identity. API calls are no part.
    _derived.folded(nodes.path) AS path,
    -- region: `path` joined with `/`, for reading and globs.
    _derived.region_of(_derived.folded(nodes.path)) AS region,
    -- calls: How often it ran, where the tree counts that.
    nodes.calls,
    -- cpu_time_s: CPU time in the node itself.
    nodes.cpu_time_s,
    -- gpu_time_s: GPU time of the node itself; NULL for a node that only holds others.
    nodes.gpu_time_s,
    -- cpu_time_inclusive_s: CPU time in the node and all below it.
    nodes.cpu_time_inclusive_s,
    -- gpu_time_inclusive_s: GPU time of the node and all below it.
    nodes.gpu_time_inclusive_s,
    -- ranks: How many ranks recorded it; NULL in a summary over ranks.
    nodes.ranks,
    -- cpu_time_min_s: The least inclusive CPU time of those ranks.
    nodes.cpu_time_min_s,
    -- cpu_time_mean_s: Their mean inclusive CPU time.
    nodes.cpu_time_mean_s,
    -- cpu_time_max_s: Their greatest inclusive CPU time.
    nodes.cpu_time_max_s,
    -- gpu_time_min_s: Their least inclusive GPU time.
    nodes.gpu_time_min_s,
    -- gpu_time_mean_s: Their mean inclusive GPU time.
    nodes.gpu_time_mean_s,
    -- gpu_time_max_s: Their greatest inclusive GPU time.
    nodes.gpu_time_max_s
FROM _derived.nodes
LEFT JOIN _derived.kernel_labels USING (run, name_id)
LEFT JOIN _facts.kernel_names ON nodes.name_id = kernel_names.name_id
LEFT JOIN _facts.texts ON nodes.name_id = texts.text_id;

-- One row per node, rank and metric: the numbers that Caliper recorded, under its names and in its units.
-- Other columns: calltree
CREATE VIEW node_metrics AS
SELECT
    run,
    node_id,
    -- rank: The MPI rank; NULL in a summary over ranks.
    rank,
    -- metric: Caliper's alias for it, or else its name.
    metric,
    -- value: Merged over the node's records; NULL if they differ and cannot be merged.
    value
FROM _derived.node_values;

-- One row per region of a run. The root, with an empty path, stands for the whole run.
-- Times are the call tree's and add up over ranks. Own time leaves out the regions inside, but not API calls.
-- Other columns: calltree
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
    -- gpu_time_inclusive_s: All the GPU time at or below it.
    coalesce(sum(gpu_time_s), max(no_gpu_time)) AS gpu_time_inclusive_s,
    -- cpu_time_s: Its own CPU time.
    sum(cpu_time_s) FILTER (member_depth = len(path)) AS cpu_time_s,
    -- cpu_time_inclusive_s: The CPU time at or below it.
    sum(cpu_time_s) AS cpu_time_inclusive_s,
    -- duration_inclusive_ns: Nsight Compute's time for the launches at or below it; NULL if those are a sample.
    CASE WHEN bool_or(sampled) IS NOT TRUE THEN sum(duration_ns) END AS duration_inclusive_ns,
    -- sampled: True if not all the launches at or below it were profiled. NULL if unknown.
    bool_or(sampled) AS sampled
FROM below
GROUP BY run, path;

-- One row per line of `perfdb tree`: the regions, and in each its kernels, copies and API calls in the same columns.
CREATE VIEW _derived.tree_rows AS
WITH leaves AS (
    SELECT
        run,
        path,
        node_id,
        'kernel' AS kind,
        kernel AS name,
        signature,
        sampled,
        launches,
        calltree_launches AS calls,
        calltree_gpu_time_s AS gpu_time_s,
        calltree_gpu_time_s AS kernel_time_s,
        duration_ns AS duration_inclusive_ns
    FROM _derived.kernel_sums

    UNION ALL BY NAME

    SELECT
        run,
        _derived.folded(nodes.path) AS path,
        min(node_id) AS node_id,
        kind,
        CASE WHEN kind = 'api' THEN array_to_string(apis, ' > ') ELSE texts.text END AS name,
        sum(calls)::BIGINT AS calls,
        sum(cpu_time_s) AS cpu_time_s,
        sum(gpu_time_s) AS gpu_time_s,
        sum(gpu_time_s) FILTER (kind = 'memory') AS copy_time_s
    FROM _derived.nodes
    LEFT JOIN _facts.texts ON nodes.name_id = texts.text_id
    WHERE kind IN ('api', 'memory')
    GROUP BY ALL
)

SELECT *, 'region' AS kind, coalesce(path[-1], '(root)') AS name FROM regions

UNION ALL BY NAME

SELECT
    *,
    launches AS launches_inclusive,
    cpu_time_s AS cpu_time_inclusive_s,
    gpu_time_s AS gpu_time_inclusive_s,
    kernel_time_s AS kernel_time_inclusive_s,
    copy_time_s AS copy_time_inclusive_s
FROM leaves;
