-- One row per region (its own time, without the regions inside) or, with `by_kernel`, per kernel and copy in it.
-- `a` and `b` are as in `selected_runs`; a side of several runs gives means. `clock` is `calltree`, `ncu` or `cpu`:
-- by default the first of these that every run has.
CREATE MACRO compare(a, b, by_kernel := FALSE, clock := NULL, threshold_pct := 5, floor_us := 1) AS TABLE
WITH sides AS MATERIALIZED (
    SELECT run, 'a' AS side FROM selected_runs(a)
    UNION ALL
    SELECT run, 'b' AS side FROM selected_runs(b)
),

found AS (
    SELECT run, path, signature, list(finding) AS findings
    FROM findings
    WHERE finding != 'undetermined' AND (_derived.may_be_selected(run, a) OR _derived.may_be_selected(run, b))
    GROUP BY ALL
),

items AS MATERIALIZED (
    SELECT sides.side, comparable.*, found.findings
    FROM _derived.comparable
    INNER JOIN sides USING (run)
    LEFT JOIN found USING (run, path, signature)
    WHERE _derived.may_be_selected(comparable.run, a) OR _derived.may_be_selected(comparable.run, b)
),

setting AS (
    SELECT
        coalesce(clock::VARCHAR, CASE
            WHEN bool_and(has_calltree) THEN 'calltree'
            WHEN bool_and(has_ncu) THEN 'ncu'
            WHEN NOT bool_or(has_calltree OR has_ncu) THEN 'cpu'
        END) AS used_clock,
        -- A sample's sums are no totals, but its means compare.
        coalesce(bool_or(is_sampled), FALSE) AS per_launch
    FROM (
        SELECT
            count(calltree_ns) > 0 AS has_calltree,
            count(ncu_ns) > 0 AS has_ncu,
            bool_or(sampled AND profiled_launches > 0) AS is_sampled
        FROM items
        GROUP BY run
    )
),

-- ncu leaves out namespaces when it prints a name, so a kernel takes the fuller scopes that only other runs have.
spelled AS (
    SELECT
        *,
        list_filter(
            _derived.only_in(list_distinct(list(scopes) OVER alike), list(scopes) OVER alike_in_run),
            lambda fuller: len(scopes) > 0 AND _derived.is_subsequence(scopes, fuller)
        ) AS fuller_scopes,
        hash(spelling_id, CASE WHEN len(fuller_scopes) = 1 THEN fuller_scopes[1] ELSE scopes END) AS kernel_id
    FROM items
    WINDOW alike AS (PARTITION BY path, spelling_id), alike_in_run AS (PARTITION BY path, spelling_id, run)
),

measured AS (
    SELECT
        spelled.*,
        setting.*,
        CASE WHEN by_kernel THEN kernel_id END AS item,
        CASE WHEN per_launch THEN nullif(profiled_launches, 0) ELSE 1 END AS divisor,
        CASE used_clock WHEN 'calltree' THEN calltree_ns WHEN 'ncu' THEN ncu_ns / divisor WHEN 'cpu' THEN cpu_ns END
            AS time_ns,
        CASE
            WHEN used_clock = 'ncu' THEN profiled_launches / divisor
            ELSE coalesce(calltree_launches, CASE WHEN NOT sampled THEN profiled_launches END)
        END AS timed_launches
    FROM spelled, setting
    WHERE CASE used_clock WHEN 'cpu' THEN kind = 'cpu' WHEN 'ncu' THEN kind = 'kernel' ELSE kind != 'cpu' END
),

by_run AS (
    SELECT
        side,
        run,
        path,
        item,
        used_clock,
        per_launch,
        list(kernel) FILTER (kind = 'kernel' OR by_kernel) AS kernels,
        max(signature) FILTER (by_kernel) AS signature,
        list(kernel_id) FILTER (kind = 'kernel') AS kernel_ids,
        flatten(list(findings)) AS findings,
        list(blind_spots) FILTER (profiled_launches > 0) AS blind_spots,
        -- A call tree's time is whole without the launches that found no place in it.
        _derived.total(time_ns, count_in := used_clock != 'calltree' OR time_ns IS NOT NULL) AS time_ns,
        coalesce(sum(time_ns) FILTER (kind = 'copy'), 0) AS copy_ns,
        _derived.total(CASE WHEN kind = 'kernel' THEN timed_launches END, count_in := kind = 'kernel') AS launches,
        sum(coalesce(nullif(timed_launches, 0), 1)) AS floor_count,
        _derived.total(COLUMNS('^(warp_instructions|\w+_transactions)$') / divisor, count_in := kind = 'kernel')
    FROM measured
    GROUP BY ALL
),

by_side AS (
    SELECT
        side,
        path,
        item,
        used_clock,
        per_launch,
        count(*) AS runs,
        stddev_samp(time_ns) AS std_ns,
        max(signature) AS signature,
        list_sort(list_distinct(flatten(list(COLUMNS('^(kernels|kernel_ids|findings|blind_spots)$'))))),
        avg(COLUMNS('^(time_ns|copy_ns|launches|floor_count|warp_instructions|\w+_transactions)$'))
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
        count(*) FILTER (len(findings) > 0) = 2 AND count(DISTINCT blind_spots) = 1 AS same_rules
    FROM by_side
    GROUP BY ALL
)

SELECT
    path,
    _derived.region_of(path) AS region,
    -- kernel: The kernel's short name; for a region, those of its kernels in B.
    array_to_string(coalesce(now.kernels, was.kernels), ', ') AS kernel,
    coalesce(now.signature, was.signature) AS signature,
    -- change: `slower` or `faster` (by more than the threshold and the floor), `same`, `added`, `missing` or `unknown`.
    CASE
        WHEN was IS NULL THEN 'added'
        WHEN now IS NULL THEN 'missing'
        WHEN was.time_ns + now.time_ns IS NULL THEN 'unknown'
        WHEN abs(now.time_ns - was.time_ns) <= 1000 * floor_us * greatest(was.floor_count, now.floor_count) THEN 'same'
        WHEN now.time_ns > was.time_ns * (1 + threshold_pct / 100) THEN 'slower'
        WHEN was.time_ns > now.time_ns * (1 + threshold_pct / 100) THEN 'faster'
        ELSE 'same'
    END AS change,
    -- a_time_s: The time in A.
    was.time_ns / 1e9 AS a_time_s,
    -- b_time_s: The time in B.
    now.time_ns / 1e9 AS b_time_s,
    -- speedup: A's time over B's.
    _derived.ratio(was.time_ns, now.time_ns) AS speedup,
    -- time_ratio: B's time over A's: its cost.
    _derived.ratio(now.time_ns, was.time_ns) AS time_ratio,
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
    -- instructions_ratio: B's `warp_instructions` over A's; per launch if either is a sample.
    _derived.ratio(now.warp_instructions, was.warp_instructions) AS instructions_ratio,
    -- l1_ratio: The same for L1 transactions.
    _derived.ratio(now.l1_transactions, was.l1_transactions) AS l1_ratio,
    -- l2_ratio: The same for L2 transactions.
    _derived.ratio(now.l2_transactions, was.l2_transactions) AS l2_ratio,
    -- dram_ratio: The same for DRAM transactions.
    _derived.ratio(now.dram_transactions, was.dram_transactions) AS dram_ratio,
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
    CASE WHEN per_launch AND used_clock = 'ncu' THEN 'per launch' ELSE 'total' END AS basis
FROM paired;
