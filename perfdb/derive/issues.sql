-- What `load` warns of.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/join/places, derive/loading
-- Needs: derive/timeline/activities, derive/totals, derive/tree/nodes

-- One row per thing to know before trusting a run's figures, found by setting its files against each other.
CREATE TABLE _derived.run_issues AS
WITH unmatched AS (
    SELECT
        run,
        count(*) FILTER (match = 'unmatched') AS launches,
        list_sort(list(DISTINCT kernel || ' in ' || _derived.place_of(path)) FILTER (match = 'unmatched')) AS places,
        bool_or(len(nvtx_path) > 0) AS has_paths
    FROM _derived.launch_places
    SEMI JOIN loading USING (file_id)
    INNER JOIN _derived.kernel_labels USING (run, name_id)
    GROUP BY run
),

unprofiled AS (
    SELECT run, count(*) AS kernels FROM _derived.kernel_counts SEMI JOIN loading USING (run)
    WHERE profiled_launches = 0
    GROUP BY run
),

at_odds AS (
    SELECT run, sign, any_value(arguments) AS arguments, list_sort(list(DISTINCT kernel)) AS kernels
    FROM _derived.disagreements
    SEMI JOIN loading USING (run)
    INNER JOIN _derived.kernel_labels USING (run, name_id)
    WHERE sign != 'company'
    GROUP BY ALL
),

-- The call tree's ranks; the reports' only where there is none, since profiling a few ranks is usual.
present AS (
    SELECT run, rank, count(*) FILTER (clock != 'cpu') > 0 AS used_gpu
    FROM _derived.timed_work
    INNER JOIN _derived.run_totals USING (run)
    SEMI JOIN loading USING (run)
    WHERE rank IS NOT NULL AND (clock != 'ncu' OR clocks = ['ncu'])
    GROUP BY ALL
),

absent AS (
    SELECT
        run,
        greatest(max(world_size), max(rank) + 1) AS expected,
        count(*) AS found,
        list_slice(_derived.only_in(range(least(expected, found + 5)), list(rank)), 1, 4) AS first_missing
    FROM present
    INNER JOIN _derived.run_totals USING (run)
    GROUP BY run
),

empty AS (
    SELECT run, list_sort(list(DISTINCT loading.rank)) AS ranks
    FROM loading
    LEFT JOIN present USING (run, rank)
    WHERE CASE loading.role
        WHEN 'empty' THEN loading.file NOT IN (SELECT again.file FROM loading AS again WHERE again.role != 'empty')
        WHEN 'tree' THEN loading.rank IS NOT NULL AND present.used_gpu IS NOT TRUE
            AND run IN (SELECT others.run FROM present AS others WHERE others.used_gpu)
    END
    GROUP BY run
)

SELECT
    run,
    'unmatched' AS issue,
    format('unmatched, with their counters kept: {} launches of {}', launches, _derived.some_of(places))
    || CASE
        WHEN has_paths THEN ''
        WHEN run IN (SELECT loading.run FROM loading WHERE list_contains(holds, 'unmarked'))
            THEN '; a name alone places only a kernel that runs in one region: collect the counters with --marker-trace'
        ELSE '; no launch has an NVTX path: run ncu with --nvtx, and Caliper with CALI_SERVICES_ENABLE=nvtx'
    END AS message
FROM unmatched
WHERE launches > 0
UNION ALL
SELECT run, issue, message FROM remarks
UNION ALL
SELECT DISTINCT
    run, 'serialised',
    'its timeline was traced along with counters, which make kernels wait, so its gaps give no findings; trace it alone'
FROM loading
WHERE list_contains(holds, 'serialised')
UNION ALL
SELECT run, 'not_profiled', format('not profiled: {} of the call tree''s kernels', kernels) FROM unprofiled
UNION ALL
SELECT run, 'sample', 'only a sample of the launches was profiled, so counts are not totals'
FROM _derived.run_totals
SEMI JOIN loading USING (run)
WHERE is_sampled
UNION ALL
SELECT
    run,
    'other_execution',
    'the call tree and the report are of different executions, so no figure uses both: ' || CASE sign
        WHEN 'arguments' THEN 'their arguments differ in ' || _derived.some_of(arguments)
        WHEN 'sizes' THEN 'the launch sizes differ for ' || _derived.some_of(kernels)
        WHEN 'times' THEN 'the two clocks differ over tenfold for ' || _derived.some_of(kernels)
        ELSE 'the report has more launches of ' || _derived.some_of(kernels)
    END
FROM at_odds
UNION ALL
SELECT
    run,
    'missing_rank',
    format('{} of {} ranks are missing, such as {}', expected - found, expected, array_to_string(first_missing, ', '))
FROM absent
WHERE found < expected
UNION ALL
SELECT run, 'empty_rank', 'no GPU work was recorded by rank ' || _derived.some_of(ranks) FROM empty
UNION ALL
SELECT run, 'open_range', 'never ended, as when a job is killed: ' || _derived.some_of(list_sort(list(DISTINCT name)))
FROM _facts.ranges
INNER JOIN loading USING (file_id)
WHERE left_open
GROUP BY run
UNION ALL
SELECT run, 'unknown_time', format('GPU events whose times cannot be true, and so are unknown: {}', count(*))
FROM _derived.placed_activities
SEMI JOIN loading USING (file_id)
WHERE end_ns IS NULL
GROUP BY run
UNION ALL
SELECT run, 'no_launch_call', format(
    'kernels without a launch call, and so at the root: {}, which take {}', count(*),
    coalesce(_derived.duration_text(sum(end_ns - start_ns)), 'an unknown time')
)
FROM _derived.placed_activities
SEMI JOIN loading USING (file_id)
WHERE api_id IS NULL AND activity != 'memory'
GROUP BY run;
