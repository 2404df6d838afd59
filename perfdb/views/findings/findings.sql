-- One row per kernel and finding: its class, and each cause that a rule in `findings/rules` or `custom_findings` sees.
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
    row_number() OVER (
        PARTITION BY run ORDER BY saving_ns DESC NULLS LAST, run_time_ns DESC, path ASC, signature ASC, finding ASC
    ) AS rank,
    -- saving_ns: An estimate of what it could save of `run_time_ns`. The savings of one kernel overlap.
    saving_ns,
    run_time_ns,
    clock,
    -- evidence: The numbers that it rests on.
    evidence,
    -- advice: What to do, in one sentence.
    advice
FROM valued;
