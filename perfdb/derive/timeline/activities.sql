-- Places a timeline's GPU events by their launch calls, and sums everything up as a call tree.
-- Needs: derive/loading, derive/timeline/placing
-- Fills: derive/tree/records
-- When: timeline

-- One row per kernel, graph or copy in a timeline. A time that cannot be true is NULL.
CREATE TABLE _derived.placed_activities AS
WITH activities AS NOT MATERIALIZED (
    SELECT gpu_activities.rowid AS fact, gpu_activities.*, timeline_ranks.run, timeline_ranks.rank
    FROM _facts.gpu_activities
    INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
    SEMI JOIN loading USING (file_id)
),

-- Some versions list a call twice under one correlation id.
launch_calls AS (
    SELECT
        file_id, process_id, correlation, thread_id, name_id AS api_id, start_ns AS api_start_ns, end_ns AS api_end_ns,
        path_id, inferred
    FROM placed_calls
    SEMI JOIN activities USING (file_id, process_id, correlation)
    QUALIFY row_number() OVER (PARTITION BY file_id, process_id, correlation ORDER BY start_ns ASC, end_ns DESC) = 1
),

-- A kernel may overlap the next on its stream, but it cannot outlast many. Sorting only these columns is faster.
outlasting AS (
    SELECT fact, TRUE AS outlasts
    FROM (
        SELECT fact, hash(file_id, process_id, device, stream) AS queue, start_ns, end_ns, correlation
        FROM activities
        WHERE activity = 'kernel' AND end_ns > start_ns
    ) AS kernels
    WINDOW stream AS (PARTITION BY queue ORDER BY start_ns)
    QUALIFY (end_ns > lead(end_ns, 2) OVER stream + 1e6 AND correlation != lead(correlation, 2) OVER stream)
        OR (end_ns > lead(end_ns) OVER stream + 1e8 AND correlation != lead(correlation) OVER stream)
),

judged AS (
    SELECT
        * EXCLUDE (fact, outlasts),
        -- Clocks may disagree a little.
        end_ns > start_ns AND start_ns > coalesce(api_start_ns - 1e9, -1e17) AND outlasts IS NULL AS is_timed
    FROM activities
    LEFT JOIN outlasting USING (fact)
    LEFT JOIN launch_calls USING (file_id, process_id, correlation)
    LEFT JOIN (SELECT file_id, process_id, correlation, count(*) AS sharers FROM activities GROUP BY ALL) AS shares
        USING (file_id, process_id, correlation)
)

SELECT
    * EXCLUDE (is_timed) REPLACE (
        CASE WHEN is_timed THEN start_ns END AS start_ns,
        CASE WHEN is_timed THEN end_ns END AS end_ns,
        coalesce(path_id, 0) AS path_id,
        coalesce(inferred, FALSE) AS inferred
    )
FROM judged;

-- One row per rank and place in a timeline, with its totals: what Caliper would have recorded.
-- Another thread's calls and ranges run beside the main thread's range, and are no part of its time.
INSERT INTO records BY NAME
WITH call_totals AS (
    SELECT
        file_id, process_id, path_id, name_id AS api_id, in_range, min(start_ns) AS position, count(*) AS calls,
        sum(end_ns - start_ns) FILTER (NOT inferred) / 1e9 AS cpu_s
    FROM placed_calls
    WHERE NOT is_nested
    GROUP BY ALL
),

totals AS (
    SELECT file_id, process_id, path_id, min(start_ns) AS position, count(*) AS calls
    FROM _derived.placed_ranges
    SEMI JOIN loading USING (file_id)
    WHERE path_id IS NOT NULL
    GROUP BY ALL

    UNION ALL BY NAME

    SELECT file_id, process_id, stretches.own_id AS path_id, min(since_ns) AS position,
        sum(until_ns - since_ns) / 1e9 AS cpu_s
    FROM stretches
    INNER JOIN threads ON stretches.thread = threads.thread
    ASOF LEFT JOIN (SELECT thread, since_ns AS main_since_ns, is_open AS main_is_open FROM stretches) AS main
        ON threads.main_thread = main.thread AND since_ns >= main_since_ns
    WHERE is_open AND (threads.thread = main_thread OR main_is_open IS NOT TRUE OR (own_id != 0 AND NOT is_helper))
    GROUP BY ALL

    UNION ALL BY NAME

    SELECT * EXCLUDE (in_range) FROM call_totals

    UNION ALL BY NAME

    SELECT file_id, process_id, path_id, -cpu_s AS cpu_s FROM call_totals WHERE in_range AND cpu_s IS NOT NULL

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
        min(coalesce(api_start_ns, start_ns, 0)) AS position,
        count(*) AS calls,
        count(*) - count(end_ns) AS untimed_calls,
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
    timeline_paths.path,
    CASE WHEN texts.text IS NULL THEN [] ELSE [texts.text] END AS apis
FROM totals
INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
INNER JOIN _derived.timeline_paths USING (file_id, path_id)
LEFT JOIN _facts.texts ON totals.api_id = texts.text_id;
