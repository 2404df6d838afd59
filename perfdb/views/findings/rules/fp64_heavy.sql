-- The FP64 pipe is the busiest unit, and FP32 would be faster.

CREATE MACRO _derived.rule_fp64_heavy(signals) AS TABLE
SELECT
    *,
    'fp64_heavy' AS finding,
    concat_ws('; ', format('FP64 pipe {:.0f}% busy', fp64_pct),
        format('FP32 has {:.0f} times its peak', fp32_advantage))
        AS evidence,
    'Use FP32 where accuracy allows, and look for double literals and functions in float code.' AS advice,
    least(fp64_pct * (1 - 1 / coalesce(fp32_advantage, 2)), 100 - coalesce(memory_pct, 0)) / 100 AS share
FROM query_table(signals)
WHERE fp64_pct >= 50 AND coalesce(fp32_advantage, 2) >= 1.5 AND class IS DISTINCT FROM 'memory_bound';
