-- The findings of all rules, ranked.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/nvidia/lines, derive/paths
-- Needs: derive/timeline/causes, derive/timeline/claims, derive/timeline/gaps, derive/totals, derive/tree/nodes
-- Needs: views/findings/libraries, views/findings/rules/atomic_contention, views/findings/rules/bank_conflicts
-- Needs: views/findings/rules/class, views/findings/rules/divergence, views/findings/rules/fp64_heavy
-- Needs: views/findings/rules/intensity_inversion, views/findings/rules/local_memory
-- Needs: views/findings/rules/low_occupancy, views/findings/rules/small_grid, views/findings/rules/special_functions
-- Needs: views/findings/rules/starved_tensor_cores, views/findings/rules/tail_wave
-- Needs: views/findings/rules/uncoalesced_access, views/findings/signals, views/source, views/sums
-- Needs: views/timelines/budget

-- One row per finding of your own rules; empty until you replace this view. Upgrades keep your version.
-- Other columns: kernels
CREATE VIEW IF NOT EXISTS custom_findings AS
SELECT
    run,
    path,
    signature,
    -- finding: The rule's name.
    NULL::VARCHAR AS finding,
    -- evidence: The numbers that it rests on.
    NULL::VARCHAR AS evidence,
    -- advice: What to do, in one sentence.
    NULL::VARCHAR AS advice,
    -- share: The part of the kernel's time that this could save, from 0 to 1.
    NULL::DOUBLE AS share
FROM (SELECT NULL::VARCHAR AS run, NULL::VARCHAR[] AS path, NULL::VARCHAR AS signature) AS no_kernel
WHERE FALSE;

-- One row per kernel and class or cause, with its signals.
CREATE VIEW _derived.kernel_findings AS
WITH signals AS MATERIALIZED (
    SELECT * FROM kernel_signals
),

seen AS (
    FROM _derived.rule_uncoalesced_access('signals')
    UNION ALL BY NAME FROM _derived.rule_bank_conflicts('signals')
    UNION ALL BY NAME FROM _derived.rule_local_memory('signals')
    UNION ALL BY NAME FROM _derived.rule_divergence('signals')
    UNION ALL BY NAME FROM _derived.rule_atomic_contention('signals')
    UNION ALL BY NAME FROM _derived.rule_small_grid('signals')
    UNION ALL BY NAME FROM _derived.rule_low_occupancy('signals')
    UNION ALL BY NAME FROM _derived.rule_tail_wave('signals')
    UNION ALL BY NAME FROM _derived.rule_fp64_heavy('signals')
    UNION ALL BY NAME FROM _derived.rule_special_functions('signals')
    UNION ALL BY NAME FROM _derived.rule_starved_tensor_cores('signals')
    UNION ALL BY NAME FROM _derived.rule_intensity_inversion('signals')
),

causes AS (
    SELECT * REPLACE (coalesce(is_next, FALSE) AS is_next), FALSE AS is_custom
    FROM seen
    WHERE NOT (at_roof AND unit = 'tensor')  -- whatever it wastes elsewhere does not hold it up
    -- What does not matter yet is next only behind a cause that takes half the time, and if it would matter then.
    QUALIFY seen.is_next IS NOT TRUE
        OR max(share) FILTER (seen.is_next IS NOT TRUE) OVER (PARTITION BY run, path, signature)
        >= greatest(0.5, 1 - CASE WHEN finding = 'divergence' THEN compute_pct ELSE memory_pct END / 30)
    UNION ALL BY NAME
    SELECT signals.*, custom.finding, custom.evidence, custom.advice, try_cast(custom.share AS DOUBLE) AS share,
        FALSE AS is_next, TRUE AS is_custom
    FROM signals
    INNER JOIN custom_findings AS custom USING (run, path, signature)
)

SELECT *, 'class' AS kind FROM _derived.rule_class('signals')
UNION ALL BY NAME
SELECT *, 'cause' AS kind FROM causes;

-- One row per finding: each kernel's class, the causes that a rule in `findings/rules` or `custom_findings` sees in
-- it, and those that a timeline shows in a region or a rank, which have no kernel.
-- Other columns: kernel_signals
CREATE VIEW findings AS
WITH weighed AS (
    SELECT *, max(share) FILTER (kind = 'cause') OVER (PARTITION BY run, path, signature) AS cause_share
    FROM _derived.kernel_findings
),

valued AS (
    SELECT
        * EXCLUDE (evidence, advice),
        at_roof AND cause_share IS NULL AS is_done,
        CASE WHEN is_done THEN 'done, at its roof: ' WHEN is_next THEN 'next: ' ELSE '' END
            || weighed.evidence AS evidence,
        CASE
            WHEN is_done THEN NULL
            WHEN library IS NULL OR is_custom OR finding = 'undetermined' THEN weighed.advice
            ELSE _derived.callers_advice(library, finding, unit, tensor_pct >= 1, older_tensor)
        END AS advice,
        -- A class is credited only with what the kernel's causes do not explain.
        run_time_ns * CASE
            WHEN is_done THEN 0
            ELSE _derived.headroom(share, CASE WHEN kind = 'cause' THEN 0 ELSE coalesce(cause_share, 0) END)
        END * coalesce(critical.share_of_run, 1) AS saving_ns
    FROM weighed
    LEFT JOIN (
        SELECT run, _derived.folded(critical_kernels.path) AS path, signature,
            weighted_avg(critical_share, time_ns) AS share_of_run
        FROM _derived.critical_kernels
        INNER JOIN _facts.kernel_names USING (name_id)
        GROUP BY ALL
    ) AS critical USING (run, path, signature)
    UNION ALL BY NAME
    SELECT
        run, path, _derived.region_of(path) AS region, finding, 'cause' AS kind,
        late_rank, saving_ns, time_ns AS run_time_ns, 'calltree' AS clock, evidence, advice
    FROM _derived.run_causes
),

ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY run ORDER BY saving_ns DESC NULLS LAST, run_time_ns DESC, path ASC, signature ASC, finding ASC
    ) AS rank
    FROM valued
),

grouped AS (
    SELECT *, min(rank) OVER (PARTITION BY run, path, coalesce(signature, finding)) AS best_rank FROM ranked
)

SELECT
    COLUMNS(lambda name: list_contains(_derived.kernel_columns(), name)),
    -- finding: A class (`compute_bound`, `memory_bound`, `latency_bound`, `undetermined`) or a cause.
    finding,
    -- kind: `class` or `cause`. Each kernel has one class.
    kind,
    -- is_next: True for a cause that a larger one hides for now.
    coalesce(is_next, FALSE) AS is_next,
    -- unit: The unit that binds the kernel.
    unit,
    library,
    -- late_rank: For a `straggler`, the rank that the others wait for.
    late_rank,
    -- rank: From 1 in each run, by `saving_ns`.
    rank,
    -- kernel_rank: The kernel's place in its run, from 1, by its best finding. One without a kernel has its own.
    dense_rank() OVER (PARTITION BY run ORDER BY best_rank) AS kernel_rank,
    -- saving_ns: An estimate of what it could save; with a timeline, of the wall clock. One kernel's savings overlap.
    saving_ns,
    -- run_time_ns: The kernel's time in the run, as in `kernel_signals`; without a kernel, the time in question.
    run_time_ns,
    clock,
    -- evidence: The numbers that it rests on.
    _derived.translated(evidence, CASE WHEN kernel IS NOT NULL AND is_custom IS NOT TRUE THEN glossary END) AS evidence,
    -- advice: What to do, in one sentence; NULL for a kernel that is done.
    _derived.translated(advice, CASE WHEN is_custom IS NOT TRUE THEN glossary END) AS advice,
    -- file: The file of the line to change, where the report has source metrics and a line table.
    file,
    -- line: That line's number.
    line,
    -- line_text: That line, where the report embeds the source.
    guilty_lines.text AS line_text
FROM grouped
LEFT JOIN _derived.vendors USING (run)
LEFT JOIN _derived.guilty_lines USING (run, path, signature, finding);

-- One row per run and thing that its findings cannot settle.
-- Other columns: runs
CREATE VIEW open_questions AS
SELECT
    run,
    -- question: `sample`, `copies`, `counters` or `lines`.
    'sample' AS question,
    -- message: What is open, and what to do.
    'only a sample was profiled and no call tree timed the rest: times and ranks are the sample''s' AS message
FROM _derived.kernel_counts
GROUP BY run
HAVING bool_or(sampled AND profiled_launches > 0 AND calltree_gpu_time_s IS NULL)
UNION ALL
SELECT run, 'copies', format(
    '{:.0f}% of the GPU time is in copies, not kernels; `perfdb tree` shows where',
    100 * sum(gpu_time_s) FILTER (kind != 'kernel') / sum(gpu_time_s)
)
FROM _derived.nodes
WHERE run NOT IN (SELECT budget.run FROM _derived.budget)
GROUP BY run
HAVING sum(gpu_time_s) FILTER (kind != 'kernel') > sum(gpu_time_s) / 2
UNION ALL
SELECT run, 'copies', format(
    'copies take {:.0f}% of the wall clock, more than kernels can hide: keep the data on the GPU, or move less of it',
    copy
)
FROM _derived.mean_budget
WHERE copy > 50
UNION ALL
SELECT run, 'lines',
    'the kernels have no line tables; to see source lines, compile with -lineinfo (Numba: lineinfo=True)'
FROM _derived.line_counts
GROUP BY run
HAVING count(line) = 0
UNION ALL
SELECT run, 'counters', format(
    'kernels without counters take {:.0f}% of the wall clock; to look inside the longest: '
    || 'perfdb profile --ncu-args "--kernel-name regex:''{}''" -- YOUR PROGRAM',
    100 * sum(share), string_agg(name, '|' ORDER BY place) FILTER (place <= 5 AND share >= 0.02)
)
FROM (
    SELECT
        run,
        _derived.function_name(signature) AS name,
        sum(critical_ns / wall_ns) AS share,
        row_number() OVER (PARTITION BY run ORDER BY share DESC, name ASC) AS place
    FROM _derived.critical_kernels
    ANTI JOIN (FROM _derived.kernel_counts WHERE profiled_launches > 0) AS profiled USING (run, name_id)
    INNER JOIN _derived.run_totals USING (run)
    INNER JOIN _facts.kernel_names USING (name_id)
    WHERE name != '' AND signature != 'graph'
        AND run NOT IN (SELECT vendors.run FROM _derived.vendors WHERE counter_tool != 'ncu')
    GROUP BY run, name
) AS unprofiled
GROUP BY run
HAVING sum(share) >= 0.2 AND max(share) >= 0.02;
