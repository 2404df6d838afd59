-- One row per region of a timeline: how much of the time that it was open its process had nothing running on any GPU.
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
