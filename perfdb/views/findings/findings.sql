-- The findings of all rules, ranked.
-- Needs: derive/counts/kernels, derive/helpers, derive/tree/nodes, views/findings/rules/atomic_contention
-- Needs: views/findings/rules/bank_conflicts, views/findings/rules/class, views/findings/rules/divergence
-- Needs: views/findings/rules/fp64_heavy, views/findings/rules/intensity_inversion
-- Needs: views/findings/rules/local_memory, views/findings/rules/low_occupancy, views/findings/rules/small_grid
-- Needs: views/findings/rules/tail_wave, views/findings/rules/uncoalesced_access, views/findings/signals, views/sums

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

-- One row per kernel and finding: its class, and each cause that a rule in `findings/rules` or `custom_findings` sees.
-- Other columns: kernel_signals
CREATE VIEW findings AS
WITH signals AS MATERIALIZED (
    SELECT * FROM kernel_signals
),

causes AS (
    FROM _derived.rule_uncoalesced_access('signals')
    UNION ALL FROM _derived.rule_bank_conflicts('signals')
    UNION ALL FROM _derived.rule_local_memory('signals')
    UNION ALL FROM _derived.rule_divergence('signals')
    UNION ALL FROM _derived.rule_atomic_contention('signals')
    UNION ALL FROM _derived.rule_small_grid('signals')
    UNION ALL FROM _derived.rule_low_occupancy('signals')
    UNION ALL FROM _derived.rule_tail_wave('signals')
    UNION ALL FROM _derived.rule_fp64_heavy('signals')
    UNION ALL FROM _derived.rule_intensity_inversion('signals')
    UNION ALL
    SELECT signals.*, custom.finding, custom.evidence, custom.advice, custom.share
    FROM signals
    INNER JOIN custom_findings AS custom USING (run, path, signature)
),

raised AS (
    SELECT *, 'class' AS kind FROM _derived.rule_class('signals')
    UNION ALL
    SELECT *, 'cause' AS kind FROM causes
),

valued AS (
    SELECT
        *,
        -- A class is credited only with what the kernel's causes do not explain.
        run_time_ns * _derived.headroom(share, CASE
            WHEN kind = 'cause' THEN 0
            ELSE coalesce(max(share) FILTER (kind = 'cause') OVER (PARTITION BY run, path, signature), 0)
        END) AS saving_ns
    FROM raised
),

ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY run ORDER BY saving_ns DESC NULLS LAST, run_time_ns DESC, path ASC, signature ASC, finding ASC
    ) AS rank
    FROM valued
),

grouped AS (
    SELECT *, min(rank) OVER (PARTITION BY run, path, signature) AS best_rank FROM ranked
)

SELECT
    COLUMNS(lambda name: list_contains(_derived.kernel_columns(), name)),
    -- finding: A class (`compute_bound`, `memory_bound`, `latency_bound`, `undetermined`) or a cause.
    finding,
    -- kind: `class` or `cause`. Each kernel has one class.
    kind,
    -- unit: The unit that binds the kernel.
    unit,
    -- rank: From 1 in each run, by `saving_ns`.
    rank,
    -- kernel_rank: The kernel's place in its run, from 1, by its best finding.
    dense_rank() OVER (PARTITION BY run ORDER BY best_rank) AS kernel_rank,
    -- saving_ns: An estimate of what it could save of `run_time_ns`. The savings of one kernel overlap.
    saving_ns,
    run_time_ns,
    clock,
    -- evidence: The numbers that it rests on.
    evidence,
    -- advice: What to do, in one sentence.
    advice
FROM grouped;

-- One row per run and thing that its findings cannot settle.
-- Other columns: runs
CREATE VIEW open_questions AS
SELECT
    run,
    -- question: `sample` or `copies`.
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
GROUP BY run
HAVING sum(gpu_time_s) FILTER (kind != 'kernel') > sum(gpu_time_s) / 2;
