-- The gate.
-- Needs: derive/helpers, derive/tree/nodes, views/compare/changes, views/compare/pairing, views/runs

-- One row per reason for which B fails the gate, or one row without a reason. The arguments are as in `compare`;
-- the reasons listed in `accept` are shown but do not fail it.
CREATE MACRO compare_verdict(a, b, clock := NULL, threshold_pct := 5, floor_us := 1, scope := NULL, accept := [])
    AS TABLE
WITH work AS MATERIALIZED (FROM _derived.aligned_work(a, b, clock, scope)),

sides AS MATERIALIZED (FROM _derived.sides(a, b, clock)),

changes AS MATERIALIZED (
    SELECT
        changed.*,
        coalesce(kernel_labels.kernel, texts.text, 'the time') AS kernel,
        sum(was.time_ns) OVER () AS whole_ns
    FROM _derived.kernel_changes('work', threshold_pct, floor_us) AS changed
    LEFT JOIN _derived.kernel_labels
        ON coalesce(now.spelled_as, was.spelled_as) = { 'run': kernel_labels.run, 'name_id': kernel_labels.name_id }
    LEFT JOIN _facts.texts ON coalesce(now.spelled_as, was.spelled_as).name_id = texts.text_id
),

-- The work without a counterpart, by region and then by the nearest region that both sides have.
unpaired AS (
    SELECT
        path,
        coalesce(sum(change_ns) FILTER (change = 'added'), 0) AS added_ns,
        coalesce(sum(-change_ns) FILTER (change = 'missing'), 0) AS missing_ns
    FROM changes
    WHERE change IN ('added', 'missing')
    GROUP BY path
),

shared_regions AS MATERIALIZED (
    SELECT above, sum(time_ns / side_runs) FILTER (side = 'a') AS a_ns
    FROM (SELECT *, unnest(_derived.prefixes(own_path)) AS above FROM work)
    GROUP BY above
    HAVING min(side) != max(side)
),

balances AS MATERIALIZED (
    SELECT
        above AS path,
        a_ns,
        sum(added_ns) AS added,
        sum(missing_ns) AS missing,
        sum(missing_ns) FILTER (lost.path != above) AS vanished,
        list(_derived.place_of(lost.path) ORDER BY missing_ns DESC) FILTER (missing_ns > 0) AS emptied,
        sum(added - missing) OVER () AS net_ns,
        (SELECT max(whole_ns) FROM changes) AS whole_ns
    FROM (
        SELECT *
        FROM (SELECT *, unnest(_derived.prefixes(unpaired.path)) AS above FROM unpaired)
        INNER JOIN shared_regions USING (above)
        QUALIFY len(above) = max(len(above)) OVER (PARTITION BY path)
    ) AS lost
    GROUP BY above, a_ns
),

-- New work beside a gap may be its fusion, unless it is far too little.
growth AS (
    SELECT unnest(_derived.prefixes(unpaired.path)) AS path, greatest(added_ns - missing_ns, 0) AS grown_ns
        FROM unpaired
),

gaps AS (
    SELECT
        balances.*,
        CASE WHEN grown_ns < 0.1 * vanished THEN vanished ELSE 0 END AS regions_ns,
        CASE WHEN greatest(added, grown_ns) < 0.1 * missing THEN missing ELSE 0 END AS kernels_ns
    FROM balances
    INNER JOIN (SELECT path, sum(grown_ns) AS grown_ns FROM growth GROUP BY path) USING (path)
),

ranks AS (
    SELECT side, list_sort(list(DISTINCT ranks)) AS counts
    FROM (
        SELECT side, run, coalesce(nullif(count(DISTINCT rank), 0), max(world_size), 1) AS ranks FROM work GROUP BY ALL
    )
    GROUP BY side
),

issues AS (
    SELECT side, run, issue, incomplete, message
    FROM load_issues
    INNER JOIN sides USING (run)
    WHERE _derived.may_be_selected(run, a) OR _derived.may_be_selected(run, b)
),

reasons AS (
    SELECT
        'slower_total' AS reason,
        CASE measure
            WHEN 'wall' THEN 'wall time' WHEN 'busiest_rank' THEN 'the busiest rank' ELSE upper(measure) || ' time'
        END || _derived.went(1e9 * a_time_s, 1e9 * b_time_s) AS message,
        b_time_s - a_time_s AS change_s
    FROM _derived.total_changes('work', threshold_pct, scope IS NULL)
    WHERE len(path) = 0 AND change = 'slower'
    UNION ALL BY NAME
    SELECT
        CASE WHEN kind = 'cpu' THEN 'slower_region' ELSE 'slower_kernel' END AS reason,
        path,
        kernel,
        kernel || ' in ' || _derived.place_of(path) || _derived.went(was.time_ns * coalesce(part_run, 1), now.time_ns)
        || CASE WHEN part_run IS NULL THEN '' ELSE ' over the steps that both ran' END AS message,
        (now.time_ns - was.time_ns * coalesce(part_run, 1)) / 1e9 AS change_s
    FROM changes
    WHERE
        _derived.change(was.time_ns * coalesce(part_run, 1), now.time_ns, noise_ns, threshold_pct) = 'slower'
        -- Copies and host code share the bus and the cores with others, and collectives wait for other ranks.
        AND ((kind = 'kernel' AND NOT regexp_matches(kernel, '(?i)^[nr]ccl'))
            OR change_s > whole_ns * threshold_pct / 100 / 1e9)
    UNION ALL BY NAME
    SELECT
        'slower_region' AS reason,
        path,
        format(
            'new work adds {} to the {} of {}',
            _derived.duration_text(added - missing), _derived.duration_text(a_ns), _derived.place_of(path)
        ) AS message,
        (added - missing) / 1e9 AS change_s
    FROM balances
    WHERE len(path) > 0 AND least(added - missing, net_ns) > greatest(a_ns * threshold_pct / 100, 1000 * floor_us)
    UNION ALL BY NAME
    SELECT
        'vanished' AS reason,
        path,
        format('nothing in B stands for {} in {}', _derived.duration_text(missing), _derived.some_of(emptied))
            AS message,
        -missing / 1e9 AS change_s
    FROM gaps
    QUALIFY (regions_ns > 0 AND sum(regions_ns) OVER () > 0.05 * whole_ns)
        OR (kernels_ns > 0 AND sum(kernels_ns) OVER () > 0.5 * whole_ns)
    UNION ALL BY NAME
    SELECT 'incomplete' AS reason, run || ': ' || message AS message
    FROM issues
    QUALIFY incomplete OR (issue = 'open_range' AND bool_and(side = 'b') OVER (PARTITION BY issue))
    UNION ALL BY NAME
    SELECT
        'other_ranks' AS reason,
        format('A has {} ranks, B {}', array_to_string(was.counts, ' or '), array_to_string(now.counts, ' or '))
            AS message
    FROM ranks AS was, ranks AS now
    WHERE was.side = 'a' AND now.side = 'b' AND (was.counts != now.counts OR len(was.counts) > 1)
    UNION ALL BY NAME
    SELECT
        'untimed' AS reason,
        'not wholly timed on both sides: '
            || _derived.some_of(list_sort(list(DISTINCT _derived.place_of(path)))) AS message
    FROM changes
    WHERE (was IS NOT NULL AND was.time_ns IS NULL) != (now IS NOT NULL AND now.time_ns IS NULL)
    HAVING count(*) > 0
    UNION ALL BY NAME
    SELECT
        'unrelated' AS reason,
        CASE
            WHEN (SELECT count(DISTINCT side) FROM work WHERE time_ns IS NOT NULL) = 2
                THEN 'the two sides have no kernel or region in common'
            ELSE 'the two sides have no timed work on a clock in common: both need GPU times, or both a report'
        END AS message
    WHERE
        NOT EXISTS (FROM changes WHERE change IN ('slower', 'faster', 'same') AND kind = 'kernel')
        AND NOT EXISTS (FROM shared_regions WHERE len(above) > 0 AND a_ns IS NOT NULL)
        AND NOT EXISTS (FROM changes WHERE change IN ('slower', 'faster', 'same') AND len(path) > 0)
)

SELECT
    -- verdict: `pass` or `fail`, the same in every row.
    CASE WHEN bool_or(reason IS NOT NULL AND NOT list_contains(accept::VARCHAR[], reason)) OVER () THEN 'fail'
        ELSE 'pass' END AS verdict,
    -- reason: `slower_total`, `slower_kernel`, `slower_region`, or one that `compare --accept` takes.
    reason,
    -- accepted: True if `accept` lists it.
    list_contains(accept::VARCHAR[], reason) AS accepted,
    path,
    _derived.region_of(path) AS region,
    kernel,
    -- change_s: The time that it adds to B.
    change_s,
    -- message: The reason in words.
    message
FROM (SELECT 1) AS one_row
LEFT JOIN reasons ON TRUE
ORDER BY reason != 'slower_total', reason LIKE 'slower%', abs(change_s) DESC, message;
