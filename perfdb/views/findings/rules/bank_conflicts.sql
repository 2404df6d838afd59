-- Shared-memory accesses are replayed. It counts now if L1 is busy with them, or else may come next.

CREATE MACRO _derived.rule_bank_conflicts(signals) AS TABLE
SELECT
    * EXCLUDE (lost_pct),
    'bank_conflicts' AS finding,
    concat_ws(
        '; ',
        format('{:.0f}% of shared-memory wavefronts are conflicts', 100 * conflict_share),
        format('{:.3g} per access', wavefronts_per_access),
        coalesce(format('shared memory {:.0f}% busy', shared_pct), format('L1 {:.0f}% busy', l1_pct))
    ) AS evidence,
    'Pad or swizzle the shared array so that the threads of a warp fall into different banks.' AS advice,
    least(lost_pct, 100 - coalesce(dram_pct, 0)) / 100 AS share,
    NOT coalesce(coalesce(shared_pct, l1_pct) >= 20 AND lost_pct >= 10, FALSE) AS is_next
FROM (
    SELECT *, conflict_share * coalesce(shared_pct, coalesce(shared_share, 1) * l1_pct) AS lost_pct
        FROM query_table(signals)
)
WHERE conflict_share >= 0.1 AND (NOT is_next OR 100 * share >= 0.2 * floor_pct);
