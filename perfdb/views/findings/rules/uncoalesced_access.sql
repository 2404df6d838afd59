-- Warps touch more sectors than their bytes need, while memory is busy enough for that to matter.

CREATE MACRO _derived.rule_uncoalesced_access(signals) AS TABLE
SELECT
    *,
    'uncoalesced_access' AS finding,
    format(
        '{:.3g} sectors per request where {:.3g} would do; memory {:.0f}% busy',
        sectors_per_request, ideal_sectors_per_request, memory_pct
    ) AS evidence,
    'Have neighbouring threads access neighbouring addresses: swap the indices, or use a structure of arrays.'
        AS advice,
    least(
        (1 - ideal_sectors_per_request / sectors_per_request) * global_share * memory_pct,
        100 - greatest(compute_pct, ideal_dram_pct)
    ) / 100 AS share
FROM query_table(signals)
WHERE
    sectors_per_request >= 1.6 * ideal_sectors_per_request
    AND global_share >= 0.2
    AND memory_pct >= greatest(20, compute_pct - 15);
