-- Puts the events of a timeline under its ranges, and sums them up as a call tree.
-- Needs: derive/loading
-- Fills: derive/tree/records
-- When: timeline

-- One row per API call in a timeline, under the ranges open on its thread.
-- Where that thread has none, the call goes under those of the process's main thread.
CREATE TEMP TABLE placed_calls AS
WITH calls AS (
    SELECT api_calls.* FROM _facts.api_calls SEMI JOIN loading ON api_calls.file_id = loading.file_id
),

changes AS (
    SELECT open_paths.* FROM _facts.open_paths SEMI JOIN loading ON open_paths.file_id = loading.file_id
),

threads AS (
    SELECT file_id, process_id, thread_id, min(start_ns) AS first_ns FROM calls GROUP BY ALL
    UNION ALL
    SELECT file_id, process_id, thread_id, min(since_ns) FROM changes GROUP BY ALL
),

-- On Linux the main thread has the process's id; elsewhere it is the first to act.
main_threads AS (
    SELECT file_id, process_id, arg_min(thread_id, (thread_id != process_id, first_ns)) AS thread_id
    FROM threads
    GROUP BY ALL
),

main_changes AS (
    SELECT changes.* FROM changes SEMI JOIN main_threads USING (file_id, process_id, thread_id)
)

SELECT
    calls.*,
    coalesce(nullif(own.path_id, 0), main.path_id, 0) AS path_id,
    coalesce(own.path_id, 0) = 0 AND coalesce(main.path_id, 0) != 0 AS inferred,
    -- The driver's calls inside the runtime's would count their time twice.
    coalesce(calls.end_ns <= max(calls.end_ns) OVER earlier_calls, FALSE) AS is_nested
FROM calls
ASOF LEFT JOIN changes AS own
    ON (calls.file_id = own.file_id AND calls.process_id = own.process_id AND calls.thread_id = own.thread_id)
    AND calls.start_ns >= own.since_ns
ASOF LEFT JOIN main_changes AS main
    ON calls.file_id = main.file_id AND calls.process_id = main.process_id AND calls.start_ns >= main.since_ns
WINDOW earlier_calls AS (
    PARTITION BY calls.file_id, calls.process_id, calls.thread_id
    ORDER BY calls.start_ns ASC, calls.end_ns DESC
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
);

-- One row per process of a timeline. A file of one rank has that rank; else its processes are numbered.
CREATE TABLE _derived.timeline_ranks AS
WITH processes AS (
    SELECT run, file_id, rank, process_id FROM _facts.api_calls INNER JOIN loading USING (file_id)
    UNION
    SELECT run, file_id, rank, process_id FROM _facts.gpu_activities INNER JOIN loading USING (file_id)
    UNION
    SELECT run, file_id, rank, process_id FROM _facts.ranges INNER JOIN loading USING (file_id)
)

SELECT
    run,
    file_id,
    process_id,
    coalesce(rank, row_number() OVER (PARTITION BY file_id ORDER BY process_id) - 1)::INTEGER AS rank
FROM processes;

-- One row per kernel, graph or copy in a timeline, placed where the call that launched it was.
CREATE TABLE _derived.placed_activities AS
WITH activities AS (
    SELECT gpu_activities.*, timeline_ranks.run, timeline_ranks.rank
    FROM _facts.gpu_activities
    INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
    SEMI JOIN loading USING (file_id)
),

-- Some versions list a call twice under one correlation id.
launch_calls AS (
    SELECT placed_calls.*
    FROM placed_calls
    SEMI JOIN activities USING (file_id, process_id, correlation)
    QUALIFY row_number() OVER (PARTITION BY file_id, process_id, correlation ORDER BY start_ns ASC, end_ns DESC) = 1
)

SELECT
    activities.* EXCLUDE (correlation),
    launch_calls.thread_id,
    launch_calls.name_id AS api_id,
    launch_calls.start_ns AS api_start_ns,
    launch_calls.end_ns AS api_end_ns,
    coalesce(launch_calls.path_id, 0) AS path_id,
    coalesce(launch_calls.inferred, FALSE) AS inferred
FROM activities
LEFT JOIN launch_calls USING (file_id, process_id, correlation);

-- One row per rank and place in a timeline, with its totals: what Caliper would have recorded.
INSERT INTO records BY NAME
WITH totals AS (
    SELECT
        file_id,
        process_id,
        path_id,
        min(start_ns) AS position,
        count(*) AS calls,
        sum(end_ns - start_ns) / 1e9 AS cpu_inclusive_s
    FROM _facts.ranges
    SEMI JOIN loading USING (file_id)
    WHERE path_id IS NOT NULL
    GROUP BY ALL

    UNION ALL BY NAME

    SELECT
        file_id,
        process_id,
        path_id,
        name_id AS api_id,
        min(start_ns) AS position,
        count(*) AS calls,
        -- Another thread's calls run beside the range, and are no part of its time.
        sum(end_ns - start_ns) FILTER (NOT inferred) / 1e9 AS cpu_inclusive_s
    FROM placed_calls
    WHERE NOT is_nested
    GROUP BY ALL

    UNION ALL BY NAME

    SELECT
        file_id,
        process_id,
        path_id,
        api_id,
        replace(activity, 'graph', 'kernel') AS activity,
        name_id,
        inferred,
        grid_size,
        block_size,
        min(coalesce(api_start_ns, start_ns)) AS position,
        count(*) AS calls,
        sum(end_ns - start_ns) / 1e9 AS gpu_s,
        count(*) * var_samp(end_ns - start_ns) AS gpu_variance
    FROM _derived.placed_activities
    SEMI JOIN loading USING (file_id)
    GROUP BY ALL
)

SELECT
    timeline_ranks.run,
    timeline_ranks.rank,
    totals.* EXCLUDE (process_id, path_id, api_id),
    paths.path,
    CASE WHEN texts.text IS NULL THEN [] ELSE [texts.text] END AS apis
FROM totals
INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
INNER JOIN _facts.paths USING (file_id, path_id)
LEFT JOIN _facts.texts ON totals.api_id = texts.text_id;
