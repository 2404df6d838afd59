-- The findings about a whole run, from those of its GPUs and ranks.
-- Needs: derive/helpers, derive/loading, derive/timeline/claims, derive/timeline/gaps, derive/timeline/stragglers
-- When: timeline

-- One row per finding about a region or a rank.
CREATE TABLE _derived.run_causes AS
WITH spans AS (
    SELECT run, max(span_ns) AS span_ns, count(*) AS lanes, run IN (
        SELECT budget.run FROM _derived.budget SEMI JOIN loading USING (run) GROUP BY ALL
        HAVING sum(duration_ns) FILTER (step IS NOT NULL) >= 0.9 * sum(duration_ns)
    ) AS is_all_steps
    FROM lanes
    WHERE is_major AND run NOT IN (SELECT loading.run FROM loading WHERE list_contains(holds, 'serialised'))
    GROUP BY run
),

-- Communication counts on the GPU that has least, and without its waits for other ranks.
unwaiting AS (
    SELECT run, lane, coalesce(transfer_share, 1) AS transfer_share
    FROM lanes
    LEFT JOIN rank_waits USING (run, rank)
    LEFT JOIN (
        SELECT lane, sum(saving_ns) AS total_ns FROM claims WHERE finding = 'exposed_communication' GROUP BY lane
    ) AS totals USING (lane)
    WHERE is_major
    QUALIFY row_number() OVER (PARTITION BY run ORDER BY coalesce(total_ns, 0), rank) = 1
),

-- A run gains what its median GPU gains.
median_claims AS (
    SELECT run, path, finding, saving_ns, time_ns, times, about
    FROM claims
    INNER JOIN lanes USING (run, lane)
    WHERE is_major AND finding != 'exposed_communication'
    QUALIFY row_number() OVER (PARTITION BY run, path, finding ORDER BY saving_ns DESC) = lanes // 2 + 1
    UNION ALL
    SELECT run, path, finding, saving_ns * transfer_share, time_ns * transfer_share, times, about
    FROM claims
    INNER JOIN unwaiting USING (run, lane)
    WHERE finding = 'exposed_communication'
    UNION ALL
    SELECT run, [], 'imbalance', min(wait_ns), min(wait_ns), 3, NULL FROM rank_waits GROUP BY run
),

-- What is too little in each region adds up at the root.
typical AS (
    SELECT
        run, if(median_claims.saving_ns >= span_ns / 100, median_claims.path, []) AS place, finding,
        sum(saving_ns) AS saving_ns, sum(time_ns) AS time_ns, sum(times)::BIGINT AS times,
        arg_max(about, time_ns) AS about, count(*) AS regions
    FROM median_claims
    INNER JOIN spans USING (run)
    GROUP BY run, place, finding
    HAVING count(*) = 1 OR sum(saving_ns) >= max(span_ns) / 20 OR max(saving_ns) >= max(span_ns) / 100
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
            format('pageable copies and their staging take {}; {}', took, about),
            'Pin the host buffers (cudaMallocHost, pin_memory=True).'
        ]
        WHEN 'page_migration' THEN [
            format('{:,} migrations of managed memory take {}; {}', times, took, about),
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
        WHEN 'imbalance' THEN [
            format('the ranks take turns to be last at collectives, and each waits {} or more', took),
            'Even out the work of each step among the ranks, or synchronise them less often.'
        ]
        WHEN 'fusable_kernels' THEN [
            format('{:,} element-wise kernels in runs of three or more take {}', times, took),
            'Fuse them, as torch.compile does, so that each tensor is read and written once.'
        ]
    END AS words
    FROM typical
)

SELECT run, place AS path, finding, NULL::INTEGER AS late_rank, saving_ns::DOUBLE AS saving_ns,
    time_ns::DOUBLE AS time_ns,
    words[1] || if(regions > 1, format(' (over {} regions)', regions), '') AS evidence, words[2] AS advice
FROM worded
INNER JOIN spans USING (run)
-- What happens once or twice outside of steps is set-up, unless it is much of the run.
WHERE saving_ns >= span_ns * if(times >= 3 OR is_all_steps OR finding = 'exposed_communication', 0.01, 0.25)
    AND saving_ns >= 20000
UNION ALL
SELECT
    run, path, 'straggler', late_rank, saving_ns, own_ns,
    format(
        'rank {} is last at the collectives, and the median rank waits {} longer; '
        || 'its {} time here is {} against {}',
        late_rank, _derived.duration_text(wait_ns), side, _derived.duration_text(own_ns),
        _derived.duration_text(usual_ns)
    ),
    'Even out that region''s work among the ranks, or check that rank''s node and input.'
FROM stragglers
INNER JOIN spans USING (run)
WHERE saving_ns >= span_ns / 20;
