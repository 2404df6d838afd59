-- One row per region with profiled kernels at or below it, and the sums of their counts.
CREATE VIEW _derived.region_sums AS
WITH below AS (
    SELECT
        * EXCLUDE (path, name_id, place_id, node_id, durations_ns),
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
    sum(calltree_gpu_time_s) FILTER (profiled_launches > 0) AS calltree_gpu_time_s,
    _derived.total(COLUMNS(* EXCLUDE (
        run, path, kernel_depth, device, sampled, profiled_launches, calltree_launches, calltree_gpu_time_s
    )), count_in := profiled_launches > 0)
FROM below
GROUP BY run, path
HAVING sum(profiled_launches) > 0;
