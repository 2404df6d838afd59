-- A timeline by region.
-- Needs: derive/helpers, derive/paths, derive/timeline/activities, derive/timeline/budget, derive/timeline/placing
-- Needs: derive/tree/nodes, views/timelines/events

-- One row per kernel and path in a timeline: where the time goes between the call and the kernel's end.
-- Other columns: timeline_kernels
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
        sum((api_end_ns - api_start_ns) / sharers) AS api_ns,
        sum(_derived.headroom(start_ns, api_end_ns)) AS queue_ns,
        sum(end_ns - start_ns) AS kernel_ns,
        count(end_ns) AS timed_launches,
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
    -- mean_api_ns: Mean time in the launch call, which the events of a graph share.
    _derived.ratio(sum(grouped.api_ns), sum(grouped.calls)) AS mean_api_ns,
    -- mean_queue_ns: Mean wait after the call, over all launches.
    _derived.ratio(sum(grouped.queue_ns), sum(grouped.calls)) AS mean_queue_ns,
    -- mean_kernel_ns: Mean time on the GPU.
    _derived.ratio(sum(grouped.kernel_ns), sum(timed_launches)) AS mean_kernel_ns,
    -- mean_total_ns: Mean time from the call's start until both it and the kernel have ended.
    _derived.ratio(sum(grouped.total_ns), sum(grouped.calls)) AS mean_total_ns
FROM grouped
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id)
GROUP BY ALL;

-- One row per region of a timeline: how long it was open on the CPU, inner ranges included.
-- Other columns: calltree
CREATE VIEW range_times AS
SELECT
    run,
    path,
    region,
    -- instances: How often it ran, on any rank.
    count(*) AS instances,
    -- total_ns: Their total time.
    sum(duration_ns)::BIGINT AS total_ns,
    -- mean_ns: Their mean.
    avg(duration_ns) AS mean_ns,
    -- min_ns: The shortest.
    min(duration_ns) AS min_ns,
    -- median_ns: Their median.
    median(duration_ns) AS median_ns,
    -- max_ns: The longest.
    max(duration_ns) AS max_ns
FROM timeline_ranges
WHERE path IS NOT NULL
GROUP BY ALL;

-- One row per region of a timeline: how much of its time the process had nothing running on any GPU.
-- Other columns: calltree
CREATE VIEW gpu_idle AS
SELECT
    run,
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    -- open_ns: From its start until it, and the GPU work launched by then, have ended.
    sum(spans.open_ns)::BIGINT AS open_ns,
    -- busy_ns: How much of that any kernel or copy of the process was running, whichever region launched it.
    sum(spans.busy_ns)::BIGINT AS busy_ns,
    -- copy_ns: How much of `busy_ns` only copies were running.
    sum(spans.busy_ns - kernel_ns)::BIGINT AS copy_ns,
    -- idle_ns: The rest of `open_ns`.
    sum(spans.open_ns - spans.busy_ns)::BIGINT AS idle_ns,
    -- idle_pct: `idle_ns` against `open_ns`.
    100 * _derived.ratio(sum(spans.open_ns - spans.busy_ns), sum(spans.open_ns)) AS idle_pct
FROM _derived.region_spans AS spans
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
GROUP BY ALL;
