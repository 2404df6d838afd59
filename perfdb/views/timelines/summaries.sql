-- A timeline by region.
-- Needs: derive/helpers, derive/timeline/placing, derive/tree/nodes, views/paths, views/timelines/events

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

-- One row per region of a timeline: how much of the time that it was open its process had nothing running on any GPU.
-- Other columns: calltree
CREATE VIEW gpu_idle AS
WITH reaches AS (
    SELECT
        run,
        file_id,
        process_id,
        start_ns,
        -- With overlapping streams, the GPU is busy until the latest end so far.
        max(max(end_ns)) OVER (PARTITION BY run, file_id, process_id ORDER BY start_ns) AS busy_until_ns
    FROM _derived.placed_activities
    GROUP BY run, file_id, process_id, start_ns
),

gains AS (
    SELECT
        *,
        busy_until_ns - greatest(start_ns,
            lag(busy_until_ns) OVER (PARTITION BY run, file_id, process_id ORDER BY start_ns))
            AS gain_ns
    FROM reaches
),

running AS (
    SELECT *, sum(gain_ns) OVER (PARTITION BY run, file_id, process_id ORDER BY start_ns) AS busy_so_far_ns FROM gains
),

edges AS (
    SELECT run, file_id, process_id, path_id, unnest([start_ns, end_ns]) AS at_ns, unnest([-1, 1]) AS sign
    FROM _facts.ranges
    INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
    WHERE path_id IS NOT NULL
),

-- Busy time within a range is busy time up to its end, less busy time up to its start.
totals AS (
    SELECT
        edges.run,
        edges.file_id,
        edges.path_id,
        sum(edges.sign * edges.at_ns) AS open_ns,
        sum(edges.sign * coalesce(running.busy_so_far_ns - greatest(running.busy_until_ns - edges.at_ns, 0), 0))
            AS busy_ns
    FROM edges
    ASOF LEFT JOIN running
        ON (edges.run = running.run AND edges.file_id = running.file_id AND edges.process_id = running.process_id)
        AND edges.at_ns >= running.start_ns
    GROUP BY ALL
)

SELECT
    totals.run,
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    -- open_ns: How long the region was open.
    sum(totals.open_ns)::BIGINT AS open_ns,
    -- busy_ns: How much of that any kernel or copy of the process was running, whichever region launched it.
    sum(totals.busy_ns)::BIGINT AS busy_ns,
    -- idle_ns: The rest.
    sum(totals.open_ns - totals.busy_ns)::BIGINT AS idle_ns,
    -- idle_pct: `idle_ns` against `open_ns`.
    100 * _derived.ratio(sum(totals.open_ns - totals.busy_ns), sum(totals.open_ns)) AS idle_pct
FROM totals
INNER JOIN _facts.paths USING (file_id, path_id)
GROUP BY ALL;
