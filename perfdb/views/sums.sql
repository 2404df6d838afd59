-- The neutral counts at each grain that the models are applied to.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/join/places, derive/paths
-- Needs: derive/tree/nodes

-- One row per launch.
CREATE VIEW _derived.launch_sums AS
SELECT
    * EXCLUDE (path),
    _derived.folded(launch_places.path) AS path,
    _derived.region_of(_derived.folded(launch_places.path)) AS region,
    1::BIGINT AS launches,
    1::BIGINT AS profiled_launches,
    NULL::DOUBLE AS comparable_calltree_ns
FROM _derived.launch_places
INNER JOIN _derived.launch_counts USING (run, launch_id)
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id);

-- One row per kernel at a path, folded if the session asks for that, with its names and counts.
CREATE VIEW _derived.kernel_sums AS
WITH sums AS (
    SELECT
        run,
        _derived.folded(kernel_counts.path) AS path,
        name_id,
        min(node_id) AS node_id,
        _derived.common(device) AS device,
        bool_or(sampled) AS sampled,
        sum(profiled_launches)::BIGINT AS profiled_launches,
        _derived.total(calltree_launches)::BIGINT AS calltree_launches,
        sum(calltree_gpu_time_s) AS calltree_gpu_time_s,
        bool_or(other_execution) AS other_execution,
        list_distinct(flatten(list(substitutes))) AS substitutes,
        flatten(list(durations)) AS durations,
        flatten(list(flops)) AS flops,
        _derived.total(COLUMNS(lambda name: _derived.is_count(name)), count_in := kernel_counts.profiled_launches > 0)
    FROM _derived.kernel_counts
    GROUP BY run, _derived.folded(kernel_counts.path), name_id
)

SELECT
    run,
    sums.path,
    _derived.region_of(sums.path) AS region,
    kernel_labels.kernel,
    kernel_names.signature,
    coalesce(sums.profiled_launches, sums.calltree_launches) AS launches,
    sums.duration_ns,
    list_min(sums.durations) AS min_duration_ns,
    list_median(sums.durations) AS median_duration_ns,
    list_max(sums.durations) AS max_duration_ns,
    100 * CASE
        WHEN count(sums.calltree_gpu_time_s) OVER whole_run > 0
            THEN _derived.ratio(sums.calltree_gpu_time_s, round(sum(sums.calltree_gpu_time_s) OVER whole_run, 12))
        WHEN bool_or(sums.sampled) OVER whole_run IS NOT TRUE
            THEN _derived.ratio(sums.duration_ns, sum(sums.duration_ns) OVER whole_run)
    END AS pct_of_run,
    sums.* EXCLUDE (run, path, duration_ns)
FROM sums
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id)
WINDOW whole_run AS (PARTITION BY run);

-- One row per region with profiled kernels at or below it, and the sums of their counts.
CREATE VIEW _derived.region_sums AS
WITH below AS (
    SELECT
        * EXCLUDE (path),
        len(kernel_counts.path) AS kernel_depth,
        unnest(_derived.prefixes(_derived.folded(kernel_counts.path))) AS path
    FROM _derived.kernel_counts
)

SELECT
    run,
    path,
    _derived.region_of(path) AS region,
    len(path) AS depth,
    max(kernel_depth) = len(path) AS is_leaf,
    _derived.common(device) AS device,
    bool_or(sampled) AS sampled,
    sum(profiled_launches)::BIGINT AS launches,
    sum(profiled_launches)::BIGINT AS profiled_launches,
    sum(calltree_gpu_time_s) FILTER (below.profiled_launches > 0) AS calltree_gpu_time_s,
    list_distinct(flatten(list(substitutes))) AS substitutes,
    flatten(list(flops)) AS flops,
    _derived.total(COLUMNS(lambda name: _derived.is_count(name)), count_in := below.profiled_launches > 0)
FROM below
GROUP BY run, path
HAVING sum(below.profiled_launches) > 0;

-- The columns of `kernels`, which every view of that grain starts with.
CREATE MACRO _derived.kernel_columns() AS [
    'run', 'path', 'region', 'kernel', 'signature', 'launches', 'duration_ns',
    'min_duration_ns', 'median_duration_ns', 'max_duration_ns',
    'calltree_gpu_time_s', 'calltree_launches', 'pct_of_run', 'sampled', 'device'
];

-- The columns that every roll-up over regions starts with.
CREATE MACRO _derived.region_columns() AS [
    'run', 'path', 'region', 'depth', 'is_leaf', 'launches', 'duration_ns', 'calltree_gpu_time_s', 'sampled', 'device'
];
