-- What each GPU of a run could save, by region and cause. Each moment of the budget has at most one claimant.
-- Needs: derive/helpers, derive/loading, derive/timeline/budget, derive/timeline/gaps, derive/timeline/placing
-- When: timeline

-- One row per GPU event that the host never waits for. Making it faster only lengthens a gap.
CREATE TEMP TABLE unawaited AS
SELECT event, FALSE AS is_critical
FROM (SELECT event, lane, end_ns FROM events) AS ends
ASOF INNER JOIN (SELECT lane, start_ns, is_awaited FROM gaps WHERE is_late) AS gaps
    ON ends.lane = gaps.lane AND end_ns <= start_ns
WHERE NOT is_awaited;

CREATE TEMP VIEW weighed AS
SELECT * REPLACE (coalesce(is_critical, TRUE) AS is_critical) FROM charged LEFT JOIN unawaited USING (event);

-- A GPU that is used only briefly says nothing about the run.
CREATE MACRO _derived.is_major(span_ns, longest_ns) AS span_ns >= longest_ns / 2;

CREATE TEMP TABLE lanes AS
SELECT *, count(*) FILTER (is_major) OVER (PARTITION BY run) AS lanes
FROM (
    SELECT
        run, lane, any_value(rank) AS rank, max(end_ns) - min(start_ns) AS span_ns,
        _derived.is_major(max(end_ns) - min(start_ns), max(max(end_ns) - min(start_ns)) OVER (PARTITION BY run))
            AS is_major
    FROM events
    GROUP BY run, lane
) AS used;

-- One row per kernel and path: how much of its time lengthens the run. Ranks and GPUs run side by side.
CREATE TABLE _derived.critical_kernels AS
SELECT
    run, path, name_id,
    sum(if(is_critical, exposed_ns, 0)) / max(lanes) AS critical_ns,
    sum(end_ns - start_ns) AS time_ns,
    critical_ns / time_ns AS critical_share
FROM (SELECT * FROM weighed WHERE category = 'compute') AS kernels
INNER JOIN _derived.timeline_paths USING (run, file_id, path_id)
INNER JOIN lanes USING (run, lane)
GROUP BY run, path, name_id;

-- Many ranges that differ only in their numbers count as one, or nothing in them would be seen to repeat.
-- A few are more likely phases.
CREATE TEMP TABLE cause_paths AS
SELECT run, file_id, path_id, if(count(DISTINCT path) OVER (PARTITION BY run, pattern) > 8, pattern, path) AS path
FROM (
    SELECT *, list_transform(path, lambda name: regexp_replace(regexp_replace(name, '\d+', '#', 'g'), ' +', ' ', 'g'))
        AS pattern
    FROM _derived.timeline_paths
    SEMI JOIN loading USING (file_id)
) AS patterned;

-- One row per lane, path and cause: the time claimed, how often it happened, and what to say of it.
CREATE TEMP TABLE claims AS
WITH waits AS (
    SELECT
        idle_times.run, idle_times.lane, idle_times.file_id, event, time_ns, sync_id, sync_start_ns,
        -- The shortest kernels last as long as a launch does, so batching them saves their time too.
        gaps.category = 'compute' AND next_ns < 4000 AS is_tiny,
        CASE
            WHEN cause = 'communication' THEN 'exposed_communication'
            WHEN cause = 'queued' AND is_tiny AND duration_ns < 10000 THEN 'launch_bound'
            ELSE cause
        END AS finding,
        if(finding = 'blocking_sync', coalesce(sync_path_id, idle_times.path_id), idle_times.path_id) AS path_id,
        time_ns + if(finding = 'launch_bound' AND is_tiny AND time_ns = duration_ns, exposed_ns, 0) AS claimed_ns
    FROM idle_times
    INNER JOIN gaps USING (event)
),

copies AS (
    SELECT
        weighed.*, path, text AS operation, end_ns - start_ns AS duration_ns,
        coalesce('pageable' IN (source_memory, target_memory), FALSE) AS is_pageable
    FROM weighed
    INNER JOIN _facts.texts ON name_id = text_id
    INNER JOIN cause_paths USING (run, file_id, path_id)
    WHERE category = 'copy' AND regexp_matches(text, 'HtoD|DtoH') AND (bytes > 65536 OR text LIKE '%unified%')
),

-- GB/s from pinned memory: the best that the run shows, or else what its generation of PCIe usually gives.
links AS (
    SELECT run, coalesce(pinned_rate, CASE WHEN major >= 9 THEN 50 WHEN major = 8 THEN 24 ELSE 12 END) AS rate
    FROM (
        SELECT run, max(bytes / duration_ns) FILTER ('pinned' IN (source_memory, target_memory) AND bytes >= 4e6)
            AS pinned_rate
        FROM copies
        GROUP BY run
    ) AS seen
    LEFT JOIN (
        SELECT run, min(value) AS major FROM _facts.device_attributes INNER JOIN loading USING (file_id)
        WHERE attribute = 'device__attribute_compute_capability_major'
        GROUP BY run
    ) AS chips USING (run)
),

computing AS (
    SELECT lane, unnest(_derived.prefixes(path)) AS path, compute_ns
    FROM (SELECT lane, file_id, path_id, sum(exposed_ns) AS compute_ns FROM weighed WHERE category = 'compute'
        GROUP BY ALL) AS own
    INNER JOIN cause_paths USING (file_id, path_id)
),

-- What is left of a copy once it is pinned could hide behind the kernels of the nearest region that has any.
unhidden AS (
    SELECT run, lane, operation, copy_path, copies, copy_ns, path, compute_ns
    FROM (
        SELECT
            run, lane, operation, path AS copy_path, count(*) AS copies,
            sum(exposed_ns * if(is_pageable, least(bytes / rate / duration_ns, 1), 1)) AS copy_ns
        FROM copies
        INNER JOIN links USING (run)
        WHERE operation NOT LIKE '%unified%' AND is_critical
        GROUP BY ALL
        HAVING count(*) >= 3
    ) AS repeated
    INNER JOIN (SELECT lane, path, sum(compute_ns) AS compute_ns FROM computing GROUP BY ALL) AS regions USING (lane)
    WHERE list_slice(copy_path, 1, len(path)) = path
    QUALIFY row_number() OVER (PARTITION BY lane, operation, copy_path ORDER BY len(path) DESC) = 1
),

-- A run is three or more element-wise kernels of PyTorch in a row, in one region.
chained AS (
    SELECT *, sum((NOT is_simple)::INTEGER) OVER (PARTITION BY lane ORDER BY start_ns ROWS UNBOUNDED PRECEDING) AS chain
    FROM (
        SELECT run, lane, file_id, path_id, start_ns, exposed_ns, name_id IN (
            SELECT kernel_names.name_id FROM _facts.kernel_names
                WHERE regexp_matches(signature, 'at::native.*elementwise_kernel')
        ) AS is_simple
        FROM weighed
        WHERE is_critical
    ) AS marked
),

by_place AS (
    SELECT
        run, lane, file_id, path_id, finding, sum(claimed_ns) AS saving_ns, sum(time_ns) AS time_ns,
        count(DISTINCT if(finding = 'blocking_sync', sync_start_ns, event)) AS times,
        mode(text) AS about
    FROM waits
    LEFT JOIN _facts.texts ON sync_id = text_id
    WHERE finding NOT IN ('queued', 'profiler', 'slow_call')
    GROUP BY run, lane, file_id, path_id, finding
    UNION ALL BY NAME
    SELECT run, lane, file_id, path_id, 'exposed_communication' AS finding, sum(exposed_ns) AS saving_ns,
        saving_ns AS time_ns, count(*) AS times
    FROM weighed
    WHERE category = 'communication'
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT
        run, lane, file_id, path_id, if(is_pageable, 'pageable_copy', 'page_migration') AS finding,
        -- A kernel that runs beside a migration is waiting for it.
        sum(if(is_pageable, exposed_ns * greatest(1 - bytes / rate / duration_ns, 0), end_ns - from_ns)) AS saving_ns,
        sum(duration_ns) AS time_ns, count(*) AS times,
        format('{:,.0f} MB move at {:.3g} GB/s', sum(bytes) / 1e6, sum(bytes) / sum(duration_ns))
        || if(is_pageable, format(', where pinned memory gives about {:.0f}', max(rate)), '') AS about
    FROM copies
    INNER JOIN links USING (run)
    WHERE is_pageable OR operation LIKE '%unified%'
    GROUP BY run, lane, file_id, path_id, is_pageable
    UNION ALL BY NAME
    -- One kernel in place of several moves about as much as the longest of them did.
    SELECT run, lane, file_id, path_id, 'fusable_kernels' AS finding, chain_ns - longest_ns AS saving_ns,
        chain_ns AS time_ns, times
    FROM (
        SELECT run, lane, file_id, path_id, sum(exposed_ns) AS chain_ns, max(exposed_ns) AS longest_ns,
            count(*) AS times
        FROM chained
        WHERE is_simple AND exposed_ns >= 4000
        GROUP BY run, lane, file_id, path_id, chain
        HAVING count(*) >= 3
    ) AS chains
)

SELECT
    run, lane, path, finding, sum(saving_ns) AS saving_ns, sum(time_ns) AS time_ns, sum(times)::BIGINT AS times,
    arg_max(about, time_ns) FILTER (finding != 'pageable_copy' OR about LIKE '%GB/s%') AS about
FROM by_place
INNER JOIN cause_paths USING (run, file_id, path_id)
GROUP BY run, lane, path, finding
UNION ALL
-- The two directions and the kernels can all run at once.
SELECT
    run, lane, path, 'serial_copy', sum(copy_ns) + compute_ns - greatest(max(copy_ns), compute_ns), sum(copy_ns),
    sum(copies)::BIGINT,
    _derived.duration_text(compute_ns)
FROM (SELECT run, lane, path, compute_ns, operation, sum(copy_ns) AS copy_ns, sum(copies) AS copies FROM unhidden
    GROUP BY ALL) AS directions
GROUP BY run, lane, path, compute_ns;
