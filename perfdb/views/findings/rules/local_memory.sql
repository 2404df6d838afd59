-- Spills, or arrays indexed at run time, make up much of the memory traffic.

CREATE MACRO _derived.rule_local_memory(signals) AS TABLE
SELECT
    *,
    'local_memory' AS finding,
    format('{:.0f}% of L1 traffic is local memory; memory {:.0f}% busy', 100 * local_share, memory_pct) AS evidence,
    'Index per-thread arrays with constants only, or allow more registers, so that they stay out of memory.' AS advice,
    least(local_share * memory_pct, 100 - coalesce(issue_pct, 0)) / 100 AS share,
    NOT coalesce(memory_pct >= 20, FALSE) AS is_next
FROM query_table(signals)
WHERE local_share >= 0.1 AND (NOT is_next OR 100 * share >= 0.5 * floor_pct);
