-- Divides each GPU's time among its events, so that no moment counts twice.
-- Needs: derive/loading, derive/paths, derive/timeline/activities, derive/timeline/placing
-- When: timeline

-- One row per kernel name of a collective library.
CREATE VIEW _derived.communicating AS
SELECT name_id, TRUE AS communicates FROM _facts.kernel_names
WHERE regexp_matches(signature, '(?i)[nr]ccl|cross_device_reduce');

-- An event's category in the budget.
CREATE MACRO _derived.category_of(activity, communicates) AS
CASE WHEN activity = 'memory' THEN 'copy' WHEN communicates THEN 'communication' ELSE 'compute' END;

-- One row per GPU event with a known time. A lane is one process's use of one GPU.
-- `from_ns` leaves out what earlier events of its category cover, and `idle_since_ns` is the end of all earlier ones.
CREATE TEMP TABLE events AS
WITH sorted AS (
    SELECT
        row_number() OVER () AS event,
        hash(file_id, process_id) AS process,
        hash(file_id, process_id, device) AS lane,
        _derived.category_of(activity, communicates) AS category,
        placed_activities.* EXCLUDE (grid_size, block_size, stream, inputs_id, operator_call)
    FROM _derived.placed_activities
    SEMI JOIN loading USING (file_id)
    LEFT JOIN _derived.communicating USING (name_id)
    WHERE end_ns IS NOT NULL
)

SELECT
    *,
    max(end_ns) OVER earlier AS idle_since_ns,
    least(end_ns, greatest(start_ns, CASE category
        WHEN 'compute' THEN max(CASE WHEN category = 'compute' THEN end_ns END) OVER earlier
        WHEN 'copy' THEN max(CASE WHEN category = 'copy' THEN end_ns END) OVER earlier
        ELSE max(CASE WHEN category = 'communication' THEN end_ns END) OVER earlier
    END)) AS from_ns
FROM sorted
WINDOW earlier AS (PARTITION BY lane ORDER BY start_ns, end_ns, event ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

-- Adds to each window (`key`, `from_ns`, `end_ns`) how much of it the intervals (`key`, `start_ns`, `end_ns`) cover.
CREATE MACRO _derived.covered(windows, intervals) AS TABLE
WITH reaches AS (
    SELECT key, start_ns, max(max(end_ns)) OVER (PARTITION BY key ORDER BY start_ns) AS until_ns
    FROM query_table(intervals)
    GROUP BY key, start_ns
),

gains AS (
    SELECT *, until_ns - greatest(start_ns, lag(until_ns) OVER (PARTITION BY key ORDER BY start_ns)) AS gain_ns
        FROM reaches
),

running AS MATERIALIZED (
    SELECT *, sum(gain_ns) OVER (PARTITION BY key ORDER BY start_ns)::BIGINT AS so_far_ns FROM gains
)

SELECT
    asked.*,
    coalesce(at_end.so_far_ns - greatest(at_end.until_ns - asked.end_ns, 0), 0)
    - coalesce(at_start.so_far_ns - greatest(at_start.until_ns - asked.from_ns, 0), 0) AS covered_ns
FROM query_table(windows) AS asked
ASOF LEFT JOIN running AS at_start ON asked.key = at_start.key AND asked.from_ns >= at_start.start_ns
ASOF LEFT JOIN running AS at_end ON asked.key = at_end.key AND asked.end_ns >= at_end.start_ns;

-- One row per copy or communication kernel: how much of it a category that comes earlier in the budget covers.
CREATE TEMP TABLE hidden AS
WITH asked AS (
    SELECT event, hash(lane, category) AS key, from_ns, end_ns FROM events WHERE category != 'compute'
),

covering AS (
    SELECT hash(lane, beaten) AS key, start_ns, end_ns
    FROM events
    INNER JOIN (SELECT DISTINCT lane, category AS beaten FROM events WHERE category != 'compute') AS lanes USING (lane)
    WHERE category = 'compute' OR (category = 'communication' AND beaten = 'copy')
)

SELECT event, covered_ns AS hidden_ns FROM _derived.covered('asked', 'covering');

-- One row per step of a process: PyTorch's, or else the repeats of the region that takes longest of those that repeat.
CREATE TABLE _derived.steps AS
WITH named AS (
    SELECT
        placed_ranges.*,
        CASE WHEN name ^@ 'ProfilerStep#' THEN [] ELSE fold_numbers(path) END AS series
    FROM _derived.placed_ranges
    SEMI JOIN loading USING (file_id)
    SEMI JOIN (SELECT main_thread AS thread FROM threads) AS main_threads USING (thread)
    LEFT JOIN _derived.timeline_paths USING (run, file_id, path_id)
),

chosen AS (
    SELECT file_id, process_id, series
    FROM named
    INNER JOIN (SELECT file_id, process_id, max(end_ns) - min(start_ns) AS span_ns FROM events GROUP BY ALL) AS spans
        USING (file_id, process_id)
    WHERE series IS NOT NULL
    GROUP BY file_id, process_id, series, span_ns
    HAVING len(series) = 0 OR (count(*) > 1 AND max(end_ns) - min(start_ns) >= span_ns / 2)
    QUALIFY row_number() OVER (PARTITION BY file_id, process_id ORDER BY len(series) > 0, sum(end_ns - start_ns) DESC,
        series ASC) = 1
)

SELECT
    run, rank, hash(file_id, process_id) AS process, start_ns, end_ns,
    coalesce(
        try_cast(regexp_extract(name, '^ProfilerStep#(\d+)$', 1) AS INTEGER),
        row_number() OVER (PARTITION BY file_id, process_id ORDER BY start_ns) - 1
    )::INTEGER AS step
FROM named
SEMI JOIN chosen USING (file_id, process_id, series);

-- One row per GPU event: its part of the budget, and the step that launched it.
CREATE TEMP TABLE charged AS
SELECT
    events.*,
    events.end_ns - from_ns - coalesce(hidden_ns, 0) AS exposed_ns,
    coalesce(hidden_ns, 0) AS hidden_ns,
    CASE WHEN coalesce(api_start_ns, events.start_ns) < steps.end_ns THEN step END AS step
FROM events
LEFT JOIN hidden USING (event)
ASOF LEFT JOIN (FROM _derived.steps SEMI JOIN loading USING (run)) AS steps
    ON events.process = steps.process AND coalesce(api_start_ns, events.start_ns) >= steps.start_ns;

-- One row per place: how long it lasted, from a range's start until it and all that it launched have ended,
-- and for how much of that the process's GPUs ran anything, or kernels.
CREATE TABLE _derived.region_spans AS
WITH launched AS (
    SELECT
        process, api_start_ns, max(max(end_ns)) OVER (PARTITION BY process ORDER BY api_start_ns) AS reach_ns,
        min(min(start_ns)) OVER (PARTITION BY process) AS first_ns
    FROM events
    WHERE api_start_ns IS NOT NULL
    GROUP BY process, api_start_ns
),

extended AS (
    SELECT
        run, file_id, path_id, ranges.process, thread,
        -- Before its first event, the GPU may be busy with work from before the trace.
        CASE WHEN api_start_ns >= ranges.start_ns AND first_ns > ranges.end_ns THEN first_ns
            ELSE ranges.start_ns END AS start_ns,
        CASE WHEN api_start_ns >= start_ns THEN greatest(end_ns, reach_ns) ELSE end_ns END AS end_ns
    FROM (
        SELECT *, hash(file_id, process_id) AS process FROM _derived.placed_ranges SEMI JOIN loading USING (file_id)
        WHERE path_id IS NOT NULL
    ) AS ranges
    ASOF LEFT JOIN launched ON ranges.process = launched.process AND end_ns > api_start_ns
),

-- While the host runs ahead, one instance lasts into the next.
apart AS (
    SELECT *, least(end_ns, greatest(start_ns, max(end_ns) OVER (
        PARTITION BY thread, path_id ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ))) AS from_ns
    FROM extended
),

asked AS (
    SELECT *, hash(process, is_all) AS key FROM apart CROSS JOIN (VALUES (TRUE), (FALSE)) AS kinds (is_all)
),

covering AS (
    SELECT hash(process, TRUE) AS key, start_ns, end_ns FROM events
    UNION ALL
    SELECT hash(process, FALSE), start_ns, end_ns FROM events WHERE category != 'copy'
)

SELECT
    run, file_id, path_id,
    sum(end_ns - from_ns) FILTER (is_all)::BIGINT AS open_ns,
    sum(covered_ns) FILTER (is_all)::BIGINT AS busy_ns,
    sum(covered_ns) FILTER (NOT is_all)::BIGINT AS kernel_ns
FROM _derived.covered('asked', 'covering')
GROUP BY ALL;
