-- What a whole run could save, by region and cause. Each moment of the budget has at most one claimant.
-- Needs: derive/helpers, derive/loading, derive/paths, derive/timeline/budget, derive/timeline/collectives
-- Needs: derive/timeline/gaps, derive/timeline/placing, derive/tree/nodes
-- When: timeline

-- One row per GPU event, with whether the host ever waits for it. If not, making it faster only lengthens a gap.
CREATE TEMP TABLE weighed AS
SELECT
    run, charged.lane, file_id, path_id, name_id, category, charged.start_ns, end_ns, from_ns, exposed_ns,
    bytes, source_memory, target_memory,
    coalesce(gaps.is_awaited, TRUE) AS is_critical
FROM charged
ASOF LEFT JOIN (SELECT lane, start_ns, is_awaited FROM gaps WHERE is_late) AS gaps
    ON charged.lane = gaps.lane AND charged.end_ns <= gaps.start_ns;

CREATE TEMP TABLE lanes AS
SELECT run, lane, any_value(rank) AS rank, max(end_ns) - min(start_ns) AS span_ns,
    count(*) OVER (PARTITION BY run) AS lanes
FROM events
GROUP BY run, lane;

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

-- Ranges that differ only in their number count as one, or else nothing in them would be seen to repeat.
CREATE TEMP TABLE cause_paths AS
SELECT run, file_id, path_id,
    if(count(DISTINCT path) OVER (PARTITION BY run, fold_numbers(path)) > 2, fold_numbers(path), path) AS path
FROM _derived.timeline_paths
SEMI JOIN loading USING (file_id);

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
        format('{:.3g} MB at {:.3g} GB/s', sum(bytes) / 1e6, sum(bytes) / sum(duration_ns))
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

-- One row per run that has a rank for which the others wait, with the region where it loses most against them.
CREATE TEMP TABLE stragglers AS
WITH waiting AS (
    -- Collectives can be under way side by side, and a moment of waiting counts once.
    SELECT run, rank, sum(greatest(until_ns - greatest(start_ns, earlier_ns), 0)) AS wait_ns
    FROM (
        SELECT run, rank, start_ns, start_ns + duration_ns - transfer_ns AS until_ns, max(until_ns) OVER (
            PARTITION BY run, rank ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS earlier_ns
        FROM _derived.collective_calls
        SEMI JOIN loading USING (run)
        WHERE transfer_ns IS NOT NULL
    ) AS waits
    GROUP BY ALL
),

last AS (
    SELECT run, arg_min(rank, wait_ns) AS late_rank, count(*) AS ranks,
        list_sort(list(wait_ns))[2] - min(wait_ns) AS wait_ns
    FROM waiting
    GROUP BY run
),

working AS (
    SELECT run, rank, path, 'host' AS side, 1e9 * sum(own_cpu_s) AS work_ns
    FROM rank_nodes
    WHERE len(apis) = 0 AND NOT coalesce(path[-1] ^@ 'gloo:', FALSE)
    GROUP BY ALL
    UNION ALL
    SELECT run, rank, path, 'GPU', sum(duration_ns)
    FROM _derived.budget
    SEMI JOIN last USING (run)
    INNER JOIN cause_paths USING (run, file_id, path_id)
    WHERE category IN ('compute', 'copy')
    GROUP BY ALL
),

excess AS (
    SELECT
        run, late_rank, wait_ns, path, side,
        max(work_ns) FILTER (rank = late_rank) AS own_ns,
        coalesce(median(work_ns) FILTER (rank != late_rank), 0) AS usual_ns
    FROM working
    INNER JOIN last USING (run)
    GROUP BY run, late_rank, wait_ns, path, side
)

SELECT *, least(wait_ns, sum(own_ns - usual_ns) FILTER (own_ns > usual_ns) OVER (PARTITION BY run)) AS saving_ns
FROM excess
WHERE own_ns > usual_ns
QUALIFY row_number() OVER (PARTITION BY run ORDER BY own_ns - usual_ns DESC) = 1;

-- One row per finding about a region or a rank.
CREATE TABLE _derived.run_causes AS
WITH spans AS (
    SELECT run, max(span_ns) AS span_ns, count(*) AS lanes, run IN (
        SELECT budget.run FROM _derived.budget SEMI JOIN loading USING (run) GROUP BY ALL
        HAVING sum(duration_ns) FILTER (step IS NOT NULL) >= 0.9 * sum(duration_ns)
    ) AS is_all_steps
    FROM lanes
    GROUP BY run
),

-- A run gains what its typical GPU gains. Communication counts on the GPU that has least, and so waits least.
unwaiting AS (
    SELECT run, arg_min(lane, coalesce(total_ns, 0)) AS lane
    FROM lanes
    LEFT JOIN (SELECT lane, sum(saving_ns) AS total_ns FROM claims WHERE finding = 'exposed_communication'
        GROUP BY lane) AS totals USING (lane)
    GROUP BY run
),

typical AS (
    SELECT * EXCLUDE (lane, span_ns, lanes, is_all_steps)
    FROM claims
    INNER JOIN spans USING (run)
    WHERE finding != 'exposed_communication' OR lane IN (SELECT unwaiting.lane FROM unwaiting)
    QUALIFY row_number() OVER (PARTITION BY run, path, finding
        ORDER BY saving_ns DESC) = if(finding = 'exposed_communication', 1, lanes // 2 + 1)
),

worded AS (
    SELECT *, _derived.duration_text(time_ns) AS took, CASE finding
        WHEN 'launch_bound' THEN [
            format('the GPU waits {} for {:,} launches that the host cannot issue fast enough', took, times),
            'Launch less often: batch or fuse the kernels, or replay them as a CUDA graph.'
        ]
        WHEN 'blocking_sync' THEN [
            format('the GPU waits {} after the host stopped {:,} times in {}', took, times,
                coalesce(about, 'a blocking call')),
            'Keep the result on the GPU, or read it less often or a step later, so that the host stays ahead.'
        ]
        WHEN 'allocation' THEN [
            format('the GPU waits {} in {:,} gaps while memory is allocated or freed', took, times),
            'Allocate once and reuse the memory, or take it from a pool such as cudaMallocAsync''s.'
        ]
        WHEN 'host_work' THEN [
            format('the GPU waits {} while the host runs its own code; gaps: {:,}', took, times),
            'Do that work while the GPU runs (prefetch, or use another thread), do it once, or move it to the GPU.'
        ]
        WHEN 'pageable_copy' THEN [
            format('copies of pageable memory take {}: {}', took, about),
            'Pin the host buffers (cudaMallocHost, pin_memory=True).'
        ]
        WHEN 'page_migration' THEN [
            format('{:,} migrations of managed memory take {}: {}', times, took, about),
            'Keep the data on one side, or move it ahead of use with cudaMemPrefetchAsync.'
        ]
        WHEN 'serial_copy' THEN [
            format('{:,} copies take {} while no kernel runs, and kernels take {}', times, took, about),
            'Copy one piece while another is computed: use asynchronous copies on several streams.'
        ]
        WHEN 'exposed_communication' THEN [
            format('communication takes {} while no other kernel runs', took),
            'Start it earlier and compute meanwhile, or send less or in fewer messages.'
        ]
        WHEN 'fusable_kernels' THEN [
            format('{:,} element-wise kernels in runs of three or more take {}', times, took),
            'Fuse them, as torch.compile does, so that each tensor is read and written once.'
        ]
    END AS words
    FROM typical
)

SELECT run, path, finding, NULL::INTEGER AS late_rank, saving_ns::DOUBLE AS saving_ns, time_ns::DOUBLE AS time_ns,
    words[1] AS evidence, words[2] AS advice
FROM worded
INNER JOIN spans USING (run)
-- What happens once or twice outside of steps is set-up, unless it is much of the run.
WHERE saving_ns >= span_ns * if(times >= 3 OR is_all_steps OR finding = 'exposed_communication', 0.01, 0.25)
    AND saving_ns >= 20000
UNION ALL
SELECT
    run, path, 'straggler', late_rank, saving_ns, own_ns,
    format(
        'rank {} is last at the collectives, and every other rank waits {} or more for it; '
        || 'its {} time here is {} against {}',
        late_rank, _derived.duration_text(wait_ns), side, _derived.duration_text(own_ns),
        _derived.duration_text(usual_ns)
    ),
    'Even out that region''s work among the ranks, or check that rank''s node and input.'
FROM stragglers
INNER JOIN spans USING (run)
WHERE saving_ns >= span_ns / 20;
