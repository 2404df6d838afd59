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

-- One row per GPU event. A lane is one process's use of one GPU.
CREATE TEMP VIEW sorted AS
SELECT
    placed_activities.rowid AS event,
    hash(file_id, process_id) AS process,
    hash(file_id, process_id, device) AS lane,
    _derived.category_of(activity, communicates) AS category,
    placed_activities.*
FROM _derived.placed_activities
SEMI JOIN loading USING (file_id)
LEFT JOIN _derived.communicating USING (name_id);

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
    INNER JOIN (SELECT file_id, process_id, max(end_ns) - min(start_ns) AS span_ns FROM sorted GROUP BY ALL) AS spans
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

-- One row per GPU event that a step launched. Here and below, only a few columns are sorted and then joined back.
CREATE TEMP TABLE event_steps AS
SELECT event, step
FROM (SELECT event, process, coalesce(api_start_ns, start_ns) AS launched_ns FROM sorted) AS launches
ASOF INNER JOIN (FROM _derived.steps SEMI JOIN loading USING (run)) AS steps
    ON launches.process = steps.process AND launched_ns >= steps.start_ns
WHERE launched_ns < steps.end_ns;

-- One row per GPU event with a known time.
-- `from_ns` leaves out what earlier events of its category cover, and `idle_since_ns` is the end of all earlier ones.
CREATE TEMP TABLE events AS
WITH reaches AS (
    SELECT
        event,
        max(end_ns) OVER earlier AS idle_since_ns,
        least(end_ns, greatest(start_ns, CASE kind
            WHEN 1 THEN max(CASE WHEN kind = 1 THEN end_ns END) OVER earlier
            WHEN 2 THEN max(CASE WHEN kind = 2 THEN end_ns END) OVER earlier
            ELSE max(CASE WHEN kind = 3 THEN end_ns END) OVER earlier
        END)) AS from_ns
    FROM (
        SELECT event, lane, start_ns, end_ns, CASE category WHEN 'compute' THEN 1 WHEN 'copy' THEN 2 ELSE 3 END AS kind
        FROM sorted
        WHERE end_ns IS NOT NULL
    ) AS timed
    WINDOW earlier AS (
        PARTITION BY lane ORDER BY start_ns, end_ns, event ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)

SELECT * EXCLUDE (grid_size, block_size, stream, inputs_id, operator_call, sharers, activity)
FROM sorted
INNER JOIN reaches USING (event)
LEFT JOIN event_steps USING (event);

-- Adds to each window (`key`, `from_ns`, `end_ns`) how much of it the intervals (`key`, `start_ns`, `end_ns`) cover.
CREATE MACRO _derived.covered(windows, intervals) AS TABLE
WITH reaches AS (
    SELECT key, start_ns, end_ns, max(end_ns) OVER (
        PARTITION BY key ORDER BY start_ns, end_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS earlier_ns
    FROM query_table(intervals)
),

-- Of intervals that start together, the last has the whole of it.
running AS MATERIALIZED (
    SELECT key, start_ns, end_ns AS until_ns,
        sum(end_ns - greatest(start_ns, earlier_ns)) OVER upto::BIGINT AS so_far_ns
    FROM reaches
    WHERE end_ns > earlier_ns OR earlier_ns IS NULL
    WINDOW upto AS (PARTITION BY key ORDER BY start_ns, end_ns ROWS UNBOUNDED PRECEDING)
    QUALIFY lead(start_ns) OVER upto IS DISTINCT FROM start_ns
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
WITH overlapping AS (
    SELECT DISTINCT lane FROM events WHERE start_ns < idle_since_ns
),

asked AS (
    SELECT event, hash(lane, category) AS key, from_ns, end_ns FROM events
    WHERE category != 'compute' AND lane IN (SELECT overlapping.lane FROM overlapping)
),

covering AS (
    SELECT hash(lane, beaten) AS key, start_ns, end_ns
    FROM events
    INNER JOIN (
        SELECT DISTINCT lane, category AS beaten FROM events SEMI JOIN overlapping USING (lane)
            WHERE category != 'compute'
    ) AS lanes USING (lane)
    WHERE category = 'compute' OR (category = 'communication' AND beaten = 'copy')
)

SELECT event, covered_ns AS hidden_ns FROM _derived.covered('asked', 'covering') WHERE covered_ns > 0;

-- One row per GPU event, with its part of the budget.
CREATE TEMP VIEW charged AS
SELECT events.*, end_ns - from_ns - coalesce(hidden_ns, 0) AS exposed_ns, coalesce(hidden_ns, 0) AS hidden_ns
FROM events
LEFT JOIN hidden USING (event);

-- One row per place: how long it lasted, from a range's start until it and all that it launched have ended,
-- and for how much of that the process's GPUs ran anything, or kernels.
CREATE TABLE _derived.region_spans AS
WITH launched AS (
    SELECT
        process, api_start_ns, max(end_ns) OVER (PARTITION BY process ORDER BY api_start_ns) AS reach_ns
    FROM events
    WHERE api_start_ns IS NOT NULL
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
    LEFT JOIN (
        SELECT process, min(start_ns) AS first_ns FROM events WHERE api_start_ns IS NOT NULL GROUP BY process
    ) AS beginnings USING (process)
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
