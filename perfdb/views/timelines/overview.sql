-- A timeline at the report's grain.
-- Needs: derive/helpers, derive/paths, derive/timeline/activities, derive/timeline/budget, derive/timeline/placing
-- Needs: views/timelines/budget

-- One row per region and category: the time at or below it, on the average GPU.
CREATE VIEW _derived.budget_below AS
SELECT
    run, above AS path, category, sum(duration_ns) / any_value(gpus) AS duration_ns, any_value(gpus) AS gpus,
    100 * sum(duration_ns) / sum(sum(duration_ns)) OVER (PARTITION BY run, above) AS pct
FROM (
    SELECT run, category, duration_ns, gpus, unnest(_derived.prefixes(_derived.folded(paths.path))) AS above
    FROM _derived.major_budget
    INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
) AS below
GROUP BY run, above, category;

-- One row per GPU of a rank and slice of its time, with each category's share and the region whose work lasts longest.
-- A run has at most about 6,000 slices, however many events. `selection` is a list of runs.
CREATE MACRO _derived.timeline_slices(selection) AS TABLE
WITH events AS MATERIALIZED (
    SELECT
        run, file_id, path_id, rank, device, hash(file_id, process_id, device) AS lane,
        placed_activities.start_ns + coalesce(origin_ns, 0) AS start_ns,
        placed_activities.end_ns + coalesce(origin_ns, 0) AS end_ns,
        list_position(['compute', 'communication', 'copy'], _derived.category_of(activity, communicates)) AS precedence
    FROM _derived.placed_activities
    LEFT JOIN _derived.communicating USING (name_id)
    LEFT JOIN _facts.clocks USING (file_id)
    WHERE end_ns IS NOT NULL AND list_contains(selection, run)
),

lanes AS MATERIALIZED (
    SELECT
        run, lane, rank, device, min(start_ns) AS first_ns, max(end_ns) AS last_ns,
        list(DISTINCT precedence) AS present,
        -- Files whose times do not overlap have clocks that started apart.
        CASE WHEN max(min(start_ns)) OVER whole_run < min(max(end_ns)) OVER whole_run
            THEN min(start_ns) - min(min(start_ns)) OVER whole_run ELSE 0 END AS delay_ns,
        1 + max(max(end_ns) - min(start_ns)) OVER whole_run
        // greatest(least(6000 // count(*) OVER whole_run, 240), 10) AS slice_ns
    FROM events
    GROUP BY run, lane, rank, device
    WINDOW whole_run AS (PARTITION BY run)
),

-- A category has what it covers together with those before it, less what they cover alone.
asked AS (
    SELECT *, hash(lane, precedence) AS key, least(from_ns + slice_ns, last_ns) AS end_ns
    FROM (SELECT *, unnest(range(first_ns, last_ns, slice_ns)) AS from_ns FROM lanes) AS slices
    CROSS JOIN unnest(present) AS categories (precedence)
),

covering AS (
    SELECT hash(lane, lanes.precedence) AS key, start_ns, end_ns
    FROM events
    INNER JOIN (SELECT lane, unnest(present) AS precedence FROM lanes) AS lanes USING (lane)
    WHERE events.precedence <= lanes.precedence
),

shares AS (
    SELECT
        run, lane, rank, device, delay_ns, from_ns - first_ns AS start_ns, end_ns - from_ns AS duration_ns,
        100 * coalesce(max(covered_ns) FILTER (precedence <= 1), 0) / (end_ns - from_ns) AS first_pct,
        100 * coalesce(max(covered_ns) FILTER (precedence <= 2), 0) / (end_ns - from_ns) AS second_pct,
        100 * max(covered_ns) / (end_ns - from_ns) AS busy_pct
    FROM _derived.covered('asked', 'covering')
    GROUP BY run, lane, rank, device, delay_ns, from_ns, first_ns, end_ns
),

regions AS (
    SELECT lane, start_ns, file_id, arg_max(path_id, time_ns) AS path_id
    FROM (
        SELECT lane, file_id, path_id, slice AS start_ns,
            sum(least(until_ns, slice + slice_ns) - greatest(since_ns, slice)) AS time_ns
        FROM (
            SELECT
                lane, file_id, path_id, slice_ns, start_ns - first_ns AS since_ns, end_ns - first_ns AS until_ns,
                unnest(range((start_ns - first_ns) // slice_ns * slice_ns, end_ns - first_ns, slice_ns)) AS slice
            FROM events
            INNER JOIN lanes USING (lane)
        ) AS cut
        GROUP BY ALL
    ) AS times
    GROUP BY ALL
)

SELECT
    run, rank, device, dense_rank() OVER (PARTITION BY run ORDER BY rank, device, lane) AS lane,
    shares.start_ns + delay_ns AS start_ns, duration_ns,
    first_pct AS compute, second_pct - first_pct AS communication, busy_pct - second_pct AS copy,
    100 - busy_pct AS idle, _derived.folded(paths.path) AS path
FROM shares
LEFT JOIN regions USING (lane, start_ns)
LEFT JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id);
