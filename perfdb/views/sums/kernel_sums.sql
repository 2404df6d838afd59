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
        flatten(list(durations_ns)) AS durations_ns,
        _derived.total(COLUMNS(* EXCLUDE (
            run, path, name_id, place_id, node_id, device, sampled,
            profiled_launches, calltree_launches, calltree_gpu_time_s, durations_ns
        )), count_in := kernel_counts.profiled_launches > 0)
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
    list_min(sums.durations_ns) AS min_duration_ns,
    list_median(sums.durations_ns) AS median_duration_ns,
    list_max(sums.durations_ns) AS max_duration_ns,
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
