-- Two sides, row by row.
-- Needs: derive/counts/tables, derive/helpers, views/compare/changes, views/compare/pairing, views/findings/findings
-- Needs: views/runs, views/sums

-- One row per region (its own time, without the regions inside) or, with `by_kernel`, per kernel and copy in it.
-- `a` and `b` are as in `selected_runs`; a side of several runs gives means. `clock` is `calltree`, `ncu` or `cpu`:
-- by default the first of these that every run has. `scope` keeps the regions that `in_region` matches.
CREATE MACRO compare(a, b, by_kernel := FALSE, clock := NULL, threshold_pct := 5, floor_us := 1, scope := NULL) AS TABLE
WITH work AS MATERIALIZED (FROM _derived.aligned_work(a, b, clock, scope)),

found AS (
    SELECT run, path, signature, list(finding) FILTER (finding != 'undetermined') AS findings,
        max(pct_of_roof) AS pct_of_roof
    FROM _derived.kernel_findings
    WHERE _derived.may_be_selected(run, a) OR _derived.may_be_selected(run, b)
    GROUP BY ALL
),

counted AS (
    SELECT
        run,
        path AS recorded_path,
        name_id,
        kernel,
        found.findings,
        found.pct_of_roof,
        duration_ns AS profiled_ns,
        vendor,
        l1_grain,
        -- What the rules of `findings` could not look at.
        CASE WHEN profiled_launches > 0 THEN [
            sm_busy_ns IS NULL, global_requests IS NULL, excess_wavefronts IS NULL, l1_local_transactions IS NULL,
            active_instructions IS NULL, atomic_busy_ns IS NULL, occupied_ns IS NULL, fp64_busy_ns IS NULL
        ]::VARCHAR END AS blind_spots,
        nullif(profiled_launches, 0) AS profiled_launches,
        CASE WHEN NOT sampled AND NOT other_execution THEN profiled_launches END AS whole_launches,
        COLUMNS('^(warp_instructions|(l1|l2|dram)_transactions)$') / CASE WHEN NOT other_execution THEN 1 END
    FROM _derived.kernel_sums
    LEFT JOIN found USING (run, path, signature)
    LEFT JOIN _derived.vendors USING (run)
    WHERE (_derived.may_be_selected(run, a) OR _derived.may_be_selected(run, b)) AND getvariable('ranks') IS NULL
),

over_ranks AS (
    SELECT
        side, run, recorded_path, own_path, path, kind, name_id, kernel_id, signature, any_sampled, per_launch,
        work.clock AS used_clock, _derived.total(COLUMNS('^(time_ns|launches)$'))
    FROM work
    GROUP BY ALL
),

by_run AS (
    SELECT
        side,
        run,
        CASE WHEN by_kernel THEN over_ranks.path ELSE own_path END AS row_path,
        CASE WHEN by_kernel THEN kernel_id END AS item,
        used_clock,
        per_launch,
        list(coalesce(kernel, signature)) FILTER (kind = 'kernel' OR by_kernel) AS kernels,
        max(signature) FILTER (by_kernel) AS signature,
        list(kernel_id) FILTER (kind = 'kernel') AS kernel_ids,
        list(recorded_path) AS paths,
        flatten(list(findings)) AS findings,
        list(blind_spots) AS blind_spots,
        list(vendor) AS vendors,
        list(l1_grain) AS l1_grains,
        weighted_avg(pct_of_roof, profiled_ns) AS pct_of_roof,
        _derived.total(time_ns) AS time_ns,
        coalesce(sum(time_ns) FILTER (kind = 'copy'), 0) AS copy_ns,
        _derived.total(CASE WHEN kind = 'kernel' THEN coalesce(launches, whole_launches) END, kind = 'kernel')
            AS launches,
        _derived.total(
            COLUMNS('^(warp_instructions|\w+_transactions)$') / CASE WHEN any_sampled THEN profiled_launches ELSE 1 END,
            count_in := kind = 'kernel'
        )
    FROM over_ranks
    LEFT JOIN counted USING (run, recorded_path, name_id)
    GROUP BY ALL
),

by_side AS (
    SELECT
        side,
        row_path AS path,
        item,
        used_clock,
        per_launch,
        count(*) AS runs,
        stddev_samp(time_ns) AS std_ns,
        max(signature) AS signature,
        list_sort(list_distinct(
            flatten(list(COLUMNS('^(kernels|kernel_ids|paths|findings|blind_spots|vendors|l1_grains)$'))))),
        avg(COLUMNS('^(time_ns|copy_ns|launches|pct_of_roof|warp_instructions|\w+_transactions)$'))
    FROM by_run
    GROUP BY ALL
),

paired AS (
    SELECT
        path,
        item,
        used_clock,
        per_launch,
        any_value(by_side) FILTER (side = 'a') AS was,
        any_value(by_side) FILTER (side = 'b') AS now,
        -- Vendors count other things under the same names.
        CASE WHEN len(list_distinct(flatten(list(vendors)))) = 1 THEN 1 END AS if_alike,
        CASE WHEN len(list_distinct(flatten(list(l1_grains)))) = 1 THEN 1 END AS if_same_grain,
        if_alike IS NOT NULL AND count(*) FILTER (len(findings) > 0) = 2
            AND count(DISTINCT blind_spots) = 1 AS same_rules
    FROM by_side
    GROUP BY ALL
),

-- A region changed by as much as its kernels did, each beyond its own noise. Kernels that moved take their time along.
judged AS (
    SELECT
        path,
        CASE WHEN by_kernel THEN kernel_id END AS item,
        CASE
            WHEN bool_and(change = 'added') THEN 'added'
            WHEN bool_and(change = 'missing') THEN 'missing'
            WHEN bool_or(change = 'unknown') THEN 'unknown'
            ELSE _derived.change(
                sum(was.time_ns),
                sum(now.time_ns),
                abs(coalesce(sum(change_ns) FILTER (change IN ('slower', 'faster', 'same')
                    AND abs(change_ns) <= noise_ns), 0))
                + 1000 * floor_us * bool_or(change IN ('added', 'missing'))::INTEGER,
                threshold_pct
            )
        END AS verdict
    FROM _derived.kernel_changes('work', threshold_pct, floor_us)
    GROUP BY ALL
),

inclusive AS (
    SELECT
        above AS path,
        sum(time_ns / side_runs) FILTER (side = 'a') AS a_ns,
        sum(time_ns / side_runs) FILTER (side = 'b') AS b_ns
    FROM (SELECT *, unnest(_derived.prefixes(own_path)) AS above FROM work WHERE NOT by_kernel)
    GROUP BY above
)

SELECT
    paired.path,
    _derived.region_of(paired.path) AS region,
    -- kernel: The kernel's short name; for a region, those of its kernels in B.
    array_to_string(coalesce(now.kernels, was.kernels), ', ') AS kernel,
    coalesce(now.signature, was.signature) AS signature,
    -- change: `slower` or `faster` (beyond threshold and noise), `same`, `moved`, `added`, `missing` or `unknown`.
    CASE
        WHEN coalesce(judged.verdict, 'same') != 'same' THEN judged.verdict
        WHEN was IS NULL OR now IS NULL OR judged.verdict IS NULL THEN 'moved'
        ELSE 'same'
    END AS change,
    -- a_region: Where it is in A, if that is another region or several.
    CASE WHEN was.paths != [paired.path]
        THEN _derived.some_of(list_transform(was.paths, lambda p: _derived.place_of(p))) END
        AS a_region,
    -- a_time_s: The time in A.
    was.time_ns / 1e9 AS a_time_s,
    -- b_time_s: The time in B.
    now.time_ns / 1e9 AS b_time_s,
    -- speedup: A's time over B's.
    _derived.ratio(was.time_ns, now.time_ns) AS speedup,
    -- time_ratio: B's time over A's: its cost.
    _derived.ratio(now.time_ns, was.time_ns) AS time_ratio,
    -- a_inclusive_s: A region's time in A with the regions inside it.
    inclusive.a_ns / 1e9 AS a_inclusive_s,
    -- b_inclusive_s: The same for B.
    inclusive.b_ns / 1e9 AS b_inclusive_s,
    -- copy_change_s: The part of the change in time that is in copies and memsets.
    (now.copy_ns - was.copy_ns) / 1e9 AS copy_change_s,
    -- a_std_s: The standard deviation over A's runs.
    was.std_ns / 1e9 AS a_std_s,
    -- b_std_s: The same for B.
    now.std_ns / 1e9 AS b_std_s,
    -- a_runs: How many of A's runs have the row.
    was.runs AS a_runs,
    -- b_runs: The same for B.
    now.runs AS b_runs,
    -- a_launches: Kernel launches in A, where that is known.
    was.launches AS a_launches,
    -- b_launches: The same for B.
    now.launches AS b_launches,
    -- a_pct_of_roof: How close A's kernels come to their nearest roofs, as a mean over their time.
    was.pct_of_roof AS a_pct_of_roof,
    -- b_pct_of_roof: The same for B.
    now.pct_of_roof AS b_pct_of_roof,
    -- instructions_ratio: B's `warp_instructions` over A's; per launch if either is a sample. NULL across vendors.
    _derived.ratio(now.warp_instructions, was.warp_instructions) * if_alike AS instructions_ratio,
    -- l1_ratio: The same for L1 transactions.
    _derived.ratio(now.l1_transactions, was.l1_transactions) * if_same_grain AS l1_ratio,
    -- l2_ratio: The same for L2 transactions.
    _derived.ratio(now.l2_transactions, was.l2_transactions) * if_alike AS l2_ratio,
    -- dram_ratio: The same for DRAM transactions.
    _derived.ratio(now.dram_transactions, was.dram_transactions) * if_alike AS dram_ratio,
    -- findings_gained: Findings that only B has; NULL unless both sides have counters for the same rules.
    CASE WHEN same_rules THEN _derived.only_in(now.findings, was.findings) END AS findings_gained,
    -- findings_lost: Findings that only A has.
    CASE WHEN same_rules THEN _derived.only_in(was.findings, now.findings) END AS findings_lost,
    -- kernels_shared: How many of the region's kernels both sides have.
    len(list_intersect(was.kernel_ids, now.kernel_ids)) AS kernels_shared,
    -- kernels_added: How many only B has.
    len(_derived.only_in(now.kernel_ids, was.kernel_ids)) AS kernels_added,
    -- kernels_missing: How many only A has.
    len(_derived.only_in(was.kernel_ids, now.kernel_ids)) AS kernels_missing,
    -- clock: The clock of both times; NULL if the runs have none in common.
    used_clock AS clock,
    -- basis: `total`, or `per launch` where Nsight Compute's times are of a sample.
    CASE WHEN per_launch THEN 'per launch' ELSE 'total' END AS basis
FROM paired
LEFT JOIN judged ON paired.path = judged.path AND paired.item IS NOT DISTINCT FROM judged.item
LEFT JOIN inclusive ON paired.path = inclusive.path;

-- One row per setting that is not the same in all the runs of both sides, and may explain a change.
CREATE MACRO compare_settings(a, b) AS TABLE
WITH settings AS (
    SELECT * FROM run_metadata
    WHERE regexp_full_match(key, 'device|cluster|cali\.channel|\w+\.(version|world\.size|set|metrics|filters)'
        || '|ncu\.\w+_(control|mode|locked)')
    UNION ALL
    SELECT run, 'call tree', calltree_format FROM runs
    UNION ALL
    SELECT run, 'counters', CASE WHEN reports > 0 THEN 'collected' ELSE 'absent' END FROM runs
)

SELECT
    -- key: A key of `run_metadata`, `call tree` or `counters`.
    key,
    -- a_values: Its values in A.
    list_sort(list_distinct(list(value) FILTER (side = 'a'))) AS a_values,
    -- b_values: Its values in B.
    list_sort(list_distinct(list(value) FILTER (side = 'b'))) AS b_values
FROM settings
INNER JOIN _derived.sides(a, b, NULL) USING (run)
WHERE _derived.may_be_selected(run, a) OR _derived.may_be_selected(run, b)
GROUP BY key
HAVING len(a_values) > 0 AND len(b_values) > 0 AND (a_values != b_values OR len(a_values) > 1);
