-- A matrix kernel that fills the device leaves its tensor cores idle, though DRAM could feed them.

CREATE MACRO _derived.rule_starved_tensor_cores(signals) AS TABLE
SELECT
    *,
    'starved_tensor_cores' AS finding,
    format('tensor cores {:.0f}% busy, DRAM {:.0f}%', tensor_pct, dram_pct) AS evidence,
    'Use larger tiles and more pipeline stages, so that loads overlap the multiplications.' AS advice,
    1 - greatest(tensor_pct / 85, dram_pct / 90) AS share
FROM query_table(signals)
WHERE
    tensor_pct BETWEEN 3 AND 45
    AND dram_pct < 50
    AND coalesce(greatest(fp32_pct, fp64_pct, special_pct), 0) < 50
    AND blocks >= 0.8 * sm_count
    AND duration_ns / launches >= 20000
    AND coalesce(sectors_per_request < 1.5 * ideal_sectors_per_request, TRUE);
