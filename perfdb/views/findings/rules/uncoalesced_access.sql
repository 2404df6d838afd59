-- Warps touch more sectors than their bytes need. It counts now if memory is busy, or else may come next.

CREATE MACRO _derived.rule_uncoalesced_access(signals) AS TABLE
SELECT
    *,
    'uncoalesced_access' AS finding,
    format(
        '{:.3g} sectors per request where {:.3g} would do; memory {:.0f}% busy',
        sectors_per_request, ideal_sectors_per_request, memory_pct
    ) AS evidence,
    CASE
        WHEN tensor_pct >= 5
            THEN 'Pad every dimension to a multiple of 8, so that tiles load in aligned 16-byte pieces.'
        ELSE 'Have neighbouring threads access neighbouring addresses: swap the indices, or use a structure of arrays.'
    END AS advice,
    least(
        (1 - ideal_sectors_per_request / sectors_per_request) * global_share * memory_pct,
        100 - greatest(compute_pct, ideal_dram_pct)
    ) / 100 AS share,
    NOT coalesce(global_share >= 0.2 AND memory_pct >= greatest(20, compute_pct - 15), FALSE) AS is_next
FROM query_table(signals)
WHERE sectors_per_request >= 1.5 * ideal_sectors_per_request AND (NOT is_next OR 100 * share >= 0.2 * floor_pct);
