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
