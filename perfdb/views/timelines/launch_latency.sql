-- One row per kernel and path in a timeline: where the time goes between the call and the kernel's end.
CREATE VIEW launch_latency AS
WITH grouped AS (
    SELECT
        run,
        path_id,
        any_value(file_id) AS file_id,
        name_id,
        count(*) AS launches,
        count(api_end_ns) AS calls,
        count(*) FILTER (start_ns > api_end_ns) AS queued_launches,
        sum(api_end_ns - api_start_ns) AS api_ns,
        sum(_derived.headroom(start_ns, api_end_ns)) AS queue_ns,
        sum(end_ns - start_ns) AS kernel_ns,
        sum(greatest(end_ns, api_end_ns) - api_start_ns) AS total_ns
    FROM _derived.placed_activities
    WHERE activity = 'kernel'
    GROUP BY run, path_id, name_id
)

SELECT
    run,
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    kernel_labels.kernel,
    kernel_names.signature,
    -- launches: How often it ran.
    sum(grouped.launches)::BIGINT AS launches,
    -- queued_launches: How often it had to wait after the call returned.
    sum(grouped.queued_launches)::BIGINT AS queued_launches,
    -- mean_api_ns: Mean time in the launch call.
    _derived.ratio(sum(grouped.api_ns), sum(grouped.calls)) AS mean_api_ns,
    -- mean_queue_ns: Mean wait after the call, over all launches.
    _derived.ratio(sum(grouped.queue_ns), sum(grouped.calls)) AS mean_queue_ns,
    -- mean_kernel_ns: Mean time on the GPU.
    sum(grouped.kernel_ns) / sum(grouped.launches) AS mean_kernel_ns,
    -- mean_total_ns: Mean time from the call's start until both it and the kernel have ended.
    _derived.ratio(sum(grouped.total_ns), sum(grouped.calls)) AS mean_total_ns
FROM grouped
INNER JOIN _facts.paths USING (file_id, path_id)
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id)
GROUP BY ALL;
