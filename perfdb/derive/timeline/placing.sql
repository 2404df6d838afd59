-- Puts the calls and ranges of a timeline under the ranges that were open.
-- Needs: derive/loading, derive/paths
-- When: timeline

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

-- One row per API call whose time was not lost.
CREATE TEMP TABLE calls AS
SELECT api_calls.* REPLACE (greatest(start_ns, end_ns) AS end_ns), hash(file_id, process_id) AS process,
    hash(file_id, process_id, thread_id) AS thread
FROM _facts.api_calls
SEMI JOIN loading USING (file_id)
WHERE start_ns > -1e17;

-- One row per stack of ranges, without the framework's own. Its steps stay where a program has no other ranges.
CREATE TEMP TABLE stacks AS
WITH stripped AS (
    SELECT file_id, path_id, path AS full_path, _derived.plain(path) AS plain_path
    FROM _facts.paths
    WHERE file_id IN (SELECT loading.file_id FROM loading WHERE list_contains(holds, 'timeline'))
)

SELECT *, min(path_id) OVER (PARTITION BY file_id, path) AS region_id FROM (SELECT
    file_id,
    path_id,
    CASE
        WHEN max(len(plain_path)) OVER of_file > 0 OR NOT coalesce(full_path[1] ^@ 'ProfilerStep', FALSE)
            THEN plain_path
        WHEN count(DISTINCT full_path[1]) OVER of_file = 1 THEN [full_path[1]]
        ELSE ['ProfilerStep']
    END AS path,
    len(full_path) > 0 AND (len(_derived.plain([full_path[-1]])) > 0 OR len(path) = len(full_path)) AS is_region
FROM stripped
WINDOW of_file AS (PARTITION BY file_id)) AS named;

-- One row per stretch of time in which a thread's stack stays the same.
CREATE TEMP TABLE stretches AS
SELECT
    file_id,
    process_id,
    hash(file_id, process_id) AS process,
    hash(file_id, process_id, thread_id) AS thread,
    thread_id,
    since_ns,
    lead(since_ns) OVER (PARTITION BY file_id, process_id, thread_id ORDER BY since_ns) AS until_ns,
    region_id AS own_id,
    path_id != 0 AS is_open
FROM _facts.open_paths
INNER JOIN stacks USING (file_id, path_id);

-- One row per thread. Autograd's works for the main thread, whose ranges its own belong under.
CREATE TEMP TABLE threads AS
WITH acting AS (
    SELECT file_id, process_id, thread_id, process, thread, min(first_ns) AS first_ns
    FROM (
        SELECT file_id, process_id, thread_id, process, thread, start_ns AS first_ns FROM calls
        UNION ALL
        SELECT file_id, process_id, thread_id, process, thread, since_ns FROM stretches
    )
    GROUP BY ALL
),

operating AS (
    SELECT file_id, process_id, thread_id,
        bool_or(regexp_matches(text, '^autograd::engine|Backward\d*$')) AS runs_backward
    FROM _facts.host_operators
    SEMI JOIN loading USING (file_id)
    INNER JOIN _facts.texts ON name_id = text_id
    GROUP BY ALL
),

described AS (
    SELECT
        acting.*,
        coalesce(named.is_autograd OR runs_backward, named.is_autograd, FALSE) AS is_known_helper,
        named.is_nameless AND runs_backward IS NULL AS is_anonymous,
        -- On Linux the main thread has the process's id; elsewhere it is the first to act.
        arg_min(thread, (thread_id != process_id, first_ns)) OVER (PARTITION BY process) AS main_thread
    FROM acting
    LEFT JOIN (
        SELECT file_id, process_id, thread_id, bool_or(name LIKE '%pt_autograd%') AS is_autograd,
            count(name) = 0 AS is_nameless
        FROM _facts.threads
        SEMI JOIN loading USING (file_id)
        GROUP BY ALL
    ) AS named USING (file_id, process_id, thread_id)
    LEFT JOIN operating USING (file_id, process_id, thread_id)
),

-- A trace without names or operators leaves one sign: the main thread calls nothing while this one is in a range.
concurrent AS (
    SELECT stretches.thread
    FROM (SELECT stretches.*, main_thread FROM stretches INNER JOIN described USING (thread) WHERE is_anonymous
        AND is_open) AS stretches
    ASOF INNER JOIN (SELECT thread, start_ns FROM calls
        WHERE thread IN (SELECT main_thread FROM described WHERE is_anonymous)) AS calls
        ON stretches.main_thread = calls.thread AND stretches.since_ns <= calls.start_ns
    WHERE calls.start_ns < stretches.until_ns
)

SELECT
    thread,
    process,
    main_thread,
    thread != main_thread
    AND coalesce(is_known_helper OR (is_anonymous AND thread NOT IN (SELECT concurrent.thread FROM concurrent)), FALSE)
        AS is_helper
FROM described;

-- The id of a place: a thread's own stack, under the main thread's if that is given.
CREATE MACRO _derived.place(outer_id, own_id) AS
CASE WHEN outer_id = 0 THEN own_id WHEN own_id = 0 THEN outer_id ELSE (hash([outer_id, own_id]) >> 1)::BIGINT END;

-- One row per API call, with its place. Where its thread has no range open, it goes under the main thread's.
CREATE TEMP TABLE placed_calls AS
SELECT
    calls.*,
    coalesce(own.own_id, 0) AS own_id,
    coalesce(own.is_open, FALSE) AS in_range,
    CASE WHEN threads.is_helper OR coalesce(own.own_id, 0) = 0 THEN coalesce(main.own_id, 0) ELSE 0 END AS outer_id,
    _derived.place(outer_id, coalesce(own.own_id, 0)) AS path_id,
    outer_id != 0 AS inferred,
    -- The driver's calls inside the runtime's would count their time twice.
    coalesce(end_ns <= max(end_ns) OVER (
        PARTITION BY calls.thread ORDER BY start_ns ASC, end_ns DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), FALSE) AS is_nested
FROM calls
INNER JOIN threads ON calls.thread = threads.thread
ASOF LEFT JOIN stretches AS own ON calls.thread = own.thread AND calls.start_ns >= own.since_ns
ASOF LEFT JOIN stretches AS main ON threads.main_thread = main.thread AND calls.start_ns >= main.since_ns;

-- One row per range. Only those that are regions have a place.
CREATE TABLE _derived.placed_ranges AS
WITH ranges AS (
    SELECT *, hash(file_id, process_id, thread_id) AS thread FROM _facts.ranges SEMI JOIN loading USING (file_id)
)

SELECT
    timeline_ranks.run,
    timeline_ranks.rank,
    ranges.* EXCLUDE (path_id),
    CASE WHEN is_region THEN region_id END AS own_id,
    CASE WHEN threads.is_helper THEN coalesce(main.own_id, 0) ELSE 0 END AS outer_id,
    CASE WHEN is_region THEN _derived.place(outer_id, region_id) END AS path_id
FROM ranges
INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
LEFT JOIN stacks USING (file_id, path_id)
LEFT JOIN threads USING (thread)
ASOF LEFT JOIN stretches AS main ON threads.main_thread = main.thread AND ranges.start_ns >= main.since_ns;

-- One row per place in a timeline.
CREATE TABLE _derived.timeline_paths AS
WITH used AS (
    SELECT file_id, outer_id, own_id FROM placed_calls WHERE outer_id != 0 AND own_id != 0
    UNION
    SELECT file_id, outer_id, own_id FROM _derived.placed_ranges SEMI JOIN loading USING (file_id) WHERE outer_id != 0
        AND own_id != 0
)

SELECT run, file_id, path_id, path FROM stacks INNER JOIN loading USING (file_id) WHERE path_id = region_id
UNION ALL
SELECT run, used.file_id, _derived.place(outer_id, own_id), list_concat(outer_stack.path, own_stack.path)
FROM used
INNER JOIN loading USING (file_id)
INNER JOIN stacks AS outer_stack ON used.file_id = outer_stack.file_id AND outer_id = outer_stack.path_id
INNER JOIN stacks AS own_stack ON used.file_id = own_stack.file_id AND own_id = own_stack.path_id;
