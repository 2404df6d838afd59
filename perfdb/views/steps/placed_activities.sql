-- One row per kernel, graph or copy in a timeline, placed where the call that launched it was.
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
LEFT JOIN launch_calls USING (file_id, process_id, correlation)
