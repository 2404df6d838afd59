-- Finds why each GPU stood idle, and what the host did meanwhile.
-- Needs: derive/loading, derive/timeline/budget, derive/timeline/placing
-- When: timeline

-- One row per call or range in which the host waits or allocates.
CREATE TEMP TABLE waiting_calls AS
WITH kinds AS (
    SELECT text_id AS name_id, CASE
        WHEN regexp_matches(text,
            '^(cu|hip).*(Malloc|Free|Alloc|HostRegister|HostUnregister|MemCreate|MemMap|MemUnmap|MemRelease)')
                THEN 'allocation'
        WHEN regexp_matches(text, '^(cu|hip).*Synchronize') THEN 'blocking_sync'
        WHEN regexp_matches(text, '^(cu|hip).*Memcpy') THEN if(text LIKE '%Async%', 'async_copy', 'blocking_sync')
        WHEN regexp_matches(text, '^MPI_(Init|Finalize)|^cu.*ProfilerSt') THEN 'profiler'
        WHEN text ^@ 'MPI_' THEN 'communication'
    END AS kind
    FROM _facts.texts
    WHERE kind IS NOT NULL
),

-- A copy to pageable memory always waits for the GPU; one within the GPU, or a small one to it, never does.
copies AS (
    SELECT
        process, correlation, bool_or(target_memory = 'pageable') AS to_pageable,
        bool_and(target_memory = 'device' AND (source_memory = 'device' OR bytes <= 65536)) AS returns_at_once
    FROM events
    WHERE category = 'copy'
    GROUP BY ALL
)

SELECT process, thread, start_ns, end_ns, name_id, path_id, replace(kind, 'async_copy', 'blocking_sync') AS kind
FROM placed_calls
INNER JOIN kinds USING (name_id)
LEFT JOIN copies USING (process, correlation)
WHERE
    NOT is_nested AND returns_at_once IS NOT TRUE AND (kind != 'async_copy' OR to_pageable)
    AND thread IN (SELECT hash(file_id, process_id, thread_id) FROM events UNION SELECT main_thread FROM threads)
UNION ALL BY NAME
SELECT hash(file_id, process_id) AS process, thread, start_ns, end_ns, path_id, 'communication' AS kind
FROM _derived.placed_ranges
SEMI JOIN loading USING (file_id)
WHERE name ^@ 'gloo:' OR (domain = 'MPI' AND NOT regexp_matches(name, '^MPI_(Init|Finalize)'));

-- One row per series of synchronising calls with no kernel launched between them.
CREATE TEMP TABLE syncs AS
WITH launches AS (
    SELECT DISTINCT process, api_start_ns FROM events WHERE category != 'copy' AND api_start_ns IS NOT NULL
)

SELECT
    waiting_calls.process,
    min(start_ns) AS start_ns,
    max(end_ns) AS end_ns,
    -- Without them the host would have been this far ahead, unless it is too slow to get ahead again.
    least(sum(end_ns - start_ns),
        lead(sum(end_ns - start_ns)) OVER (PARTITION BY waiting_calls.process ORDER BY min(start_ns))) AS lead_ns,
    arg_max(name_id, end_ns - start_ns) AS name_id,
    arg_max(path_id, end_ns - start_ns) AS path_id,
    arg_max(kind, end_ns - start_ns) AS kind
FROM waiting_calls
ASOF LEFT JOIN launches ON waiting_calls.process = launches.process AND start_ns >= api_start_ns
LEFT JOIN _facts.texts ON name_id = text_id
WHERE kind = 'blocking_sync' OR (kind = 'allocation' AND regexp_matches(text, 'Free(Host|_v2)?$'))
GROUP BY waiting_calls.process, api_start_ns;

-- One row per gap, known by the event that ends it. It is late if that event was not yet launched when it began.
CREATE TEMP TABLE gaps AS
WITH found AS NOT MATERIALIZED (
    SELECT
        event, lane, process, run, rank, device, file_id, step, path_id, inferred, category, exposed_ns,
        api_id, api_start_ns,
        coalesce('pageable' IN (source_memory, target_memory) AND bytes > 65536, FALSE) AS is_staged,
        idle_since_ns AS start_ns,
        charged.start_ns AS end_ns,
        charged.end_ns - charged.start_ns AS next_ns,
        charged.start_ns - idle_since_ns AS duration_ns,
        coalesce(api_end_ns > idle_since_ns, FALSE) AS is_late,
        -- Between launches, a framework's dispatch takes far longer than a C program does.
        if(process IN (
            SELECT process FROM (SELECT DISTINCT process, name_id, operator_id FROM events) AS kinds
            INNER JOIN _facts.kernel_names USING (name_id)
            WHERE operator_id IS NOT NULL OR signature LIKE '%at::native%' OR signature ^@ 'triton_'
        ), 250000, 50000) AS long_ns,
        hash(file_id, process_id, thread_id) AS thread
    FROM charged
    WHERE charged.start_ns > idle_since_ns
),

synced AS (
    SELECT
        event,
        syncs.rowid AS sync,
        -- Gaps are the last sync's doing until they add up to the lead that it cost.
        coalesce(syncs.lead_ns > sum(short_ns) OVER (
            PARTITION BY lane, syncs.start_ns ORDER BY brief.start_ns ROWS UNBOUNDED PRECEDING
        ) - duration_ns, FALSE) AS follows_sync
    FROM (
        SELECT event, lane, process, start_ns, api_start_ns, duration_ns,
            if(duration_ns < long_ns, duration_ns, 0) AS short_ns
        FROM found
        WHERE is_late
    ) AS brief
    ASOF INNER JOIN syncs ON brief.process = syncs.process AND brief.api_start_ns >= syncs.start_ns
)

SELECT
    found.*,
    is_late AND duration_ns >= long_ns AS is_long,
    syncs.name_id AS sync_id,
    syncs.path_id AS sync_path_id,
    syncs.kind AS sync_kind,
    syncs.start_ns AS sync_start_ns,
    coalesce(syncs.end_ns >= found.start_ns - 5000, FALSE) AS is_awaited,
    coalesce(follows_sync, FALSE) AS follows_sync
FROM found
LEFT JOIN synced USING (event)
LEFT JOIN syncs ON sync = syncs.rowid;

-- One row per piece of a gap and cause. A long gap is cut wherever the host changed its region.
CREATE TEMP TABLE idle_times AS
WITH hosted AS (
    SELECT gaps.event, lane, gaps.process, start_ns, end_ns, if(inferred OR path_id = 0, main_thread, thread) AS host,
        gaps.path_id, is_helper
    FROM gaps
    INNER JOIN threads USING (thread)
    WHERE is_long
),

cuts AS (
    SELECT event, start_ns AS from_ns,
        if(is_helper AND stretches.own_id IS NULL, path_id, coalesce(own_id, 0)) AS path_id
    FROM hosted
    ASOF LEFT JOIN stretches ON host = stretches.thread AND start_ns >= since_ns
    UNION ALL
    SELECT event, since_ns, own_id
    FROM (SELECT stretches.*, lane FROM stretches INNER JOIN (SELECT DISTINCT lane, host FROM hosted) AS hosts
        ON thread = host) AS changes
    ASOF INNER JOIN hosted ON changes.lane = hosted.lane AND thread = host AND since_ns > start_ns
    WHERE since_ns < end_ns
),

pieces AS MATERIALIZED (
    SELECT
        gaps.* EXCLUDE (path_id, end_ns),
        coalesce(cuts.path_id, gaps.path_id) AS path_id,
        coalesce(cuts.from_ns, gaps.start_ns) AS from_ns,
        coalesce(cuts.end_ns, gaps.end_ns) AS end_ns
    FROM gaps
    LEFT JOIN (SELECT *, lead(from_ns) OVER (PARTITION BY event ORDER BY from_ns) AS end_ns FROM cuts) AS cuts
        USING (event)
),

asked AS (
    SELECT event, from_ns, end_ns, kind, hash(process, kind) AS key
    FROM pieces
    INNER JOIN (SELECT DISTINCT process, kind FROM waiting_calls) AS kinds USING (process)
    WHERE is_long OR (is_late AND kind != 'blocking_sync' AND duration_ns >= 10000)
),

covering AS (
    SELECT hash(process, kind) AS key, start_ns, end_ns FROM waiting_calls
),

in_calls AS (
    SELECT
        event, from_ns,
        sum(covered_ns) FILTER (kind = 'profiler') AS profiler,
        sum(covered_ns) FILTER (kind = 'allocation') AS allocation,
        sum(covered_ns) FILTER (kind = 'communication') AS communication,
        sum(covered_ns) FILTER (kind = 'blocking_sync') AS blocking_sync
    FROM _derived.covered('asked', 'covering')
    WHERE covered_ns > 0
    GROUP BY ALL
),

divided AS (
    SELECT
        pieces.*,
        end_ns - from_ns AS piece_ns,
        least(coalesce(profiler, 0), piece_ns) AS profiler_ns,
        least(coalesce(allocation, 0), piece_ns - profiler_ns) AS allocation_ns,
        least(coalesce(communication, 0), piece_ns - profiler_ns - allocation_ns) AS communication_ns,
        piece_ns - profiler_ns - allocation_ns - communication_ns AS left_ns,
        if(is_long OR is_staged, least(greatest(end_ns - greatest(from_ns, api_start_ns), 0), left_ns), 0) AS call_ns,
        least(coalesce(blocking_sync, 0), left_ns - call_ns) AS sync_ns
    FROM pieces
    LEFT JOIN in_calls USING (event, from_ns)
)

SELECT * FROM (
    SELECT event, lane, run, rank, device, file_id, step, path_id, 'idle' AS category, unnest([
        { 'cause': 'profiler', 'time_ns': profiler_ns },
        { 'cause': 'allocation', 'time_ns': allocation_ns },
        { 'cause': 'communication', 'time_ns': communication_ns },
        { 'cause': 'blocking_sync', 'time_ns': sync_ns },
        { 'cause': if(is_staged, 'pageable_copy', 'slow_call'), 'time_ns': call_ns },
        { 'cause': CASE
            WHEN NOT is_late THEN 'queued'
            WHEN is_long AND communication_ns + allocation_ns + profiler_ns + call_ns < left_ns * 9 THEN 'host_work'
            WHEN allocation_ns > 0 THEN 'allocation'
            WHEN follows_sync THEN sync_kind
            ELSE 'launch_bound'
        END, 'time_ns': left_ns - call_ns - sync_ns }
    ], recursive := TRUE)
    FROM divided
)
WHERE time_ns > 0;

-- One row per gap, with its main cause and what the host was doing halfway through.
CREATE TABLE _derived.idle_gaps AS
WITH main AS (
    SELECT event, arg_max(cause, time_ns) AS cause, arg_max(path_id, time_ns) AS path_id FROM idle_times GROUP BY event
),

halfway AS NOT MATERIALIZED (
    SELECT event, process, thread, start_ns + duration_ns // 2 AS moment_ns FROM gaps
),

outermost AS (
    SELECT hash(file_id, process_id, thread_id) AS thread, start_ns, end_ns, name_id
    FROM _facts.host_operators
    SEMI JOIN loading USING (file_id)
    QUALIFY coalesce(start_ns >= max(end_ns) OVER (
        PARTITION BY thread ORDER BY start_ns ASC, end_ns DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), TRUE)
),

operating AS (
    SELECT event, name_id AS operator_id
    FROM (SELECT event, thread, moment_ns FROM halfway SEMI JOIN outermost USING (thread)) AS moments
    ASOF INNER JOIN outermost ON moments.thread = outermost.thread AND moment_ns >= start_ns
    WHERE end_ns >= moment_ns
),

waiting AS (
    SELECT event, name_id AS waiting_id
    FROM (FROM halfway INNER JOIN (FROM main WHERE cause IN ('allocation', 'communication', 'profiler')) AS few
        USING (event)) AS moments
    ASOF INNER JOIN (FROM waiting_calls WHERE kind != 'blocking_sync') AS calls
        ON moments.process = calls.process AND moment_ns >= start_ns
    WHERE kind = cause
)

SELECT
    run, rank, device, file_id, step, start_ns, duration_ns, main.cause, main.path_id,
    CASE
        WHEN main.cause = 'blocking_sync' THEN sync_id
        WHEN main.cause IN ('allocation', 'communication', 'profiler') THEN waiting_id
        WHEN main.cause != 'host_work' THEN api_id
    END AS api_id,
    operator_id
FROM gaps
INNER JOIN main USING (event)
LEFT JOIN waiting USING (event)
LEFT JOIN operating USING (event);

-- One row per lane, place, step and category of the budget.
CREATE TABLE _derived.budget AS
SELECT run, rank, device, file_id, path_id, step, category, sum(exposed_ns)::BIGINT AS duration_ns,
    sum(hidden_ns)::BIGINT AS hidden_ns
FROM (
    SELECT run, rank, device, file_id, path_id, step, category, exposed_ns, hidden_ns FROM charged
    UNION ALL
    SELECT run, rank, device, file_id, path_id, step, category, time_ns, 0 FROM idle_times
)
GROUP BY ALL;
