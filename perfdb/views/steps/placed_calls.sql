-- One row per API call in a timeline, under the ranges open on its thread. Rule 7 of the join:
-- where that thread has none, the call goes under those of the process's main thread.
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
)
