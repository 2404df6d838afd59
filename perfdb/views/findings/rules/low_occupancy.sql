-- Too few resident warps to hide latency, though the grid is large enough. Elsewhere low occupancy is harmless.

CREATE MACRO _derived.rule_low_occupancy(signals) AS TABLE
SELECT
    *,
    'low_occupancy' AS finding,
    format('{:.0f}% occupancy, of {:.0f}% possible', occupancy_pct, occupancy_limit_pct) AS evidence,
    CASE
        WHEN occupancy_limit_pct > 1.5 * occupancy_pct
            THEN 'Blocks end too soon or too unevenly to keep the SMs filled: give each more, and equal, work.'
        WHEN coalesce(occupancy_limited_by, 'block size') = 'block size'
            THEN 'Use larger blocks, so that more warps fit on an SM.'
        WHEN occupancy_limited_by = 'registers' THEN 'Use fewer registers, so that more blocks fit on an SM.'
        ELSE 'Use less shared memory, so that more blocks fit on an SM.'
    END AS advice,
    least(1 - occupancy_pct / 100, 1 - greatest(compute_pct, memory_pct) / 80) AS share
FROM query_table(signals)
WHERE
    class = 'latency_bound'
    AND occupancy_pct < 45
    AND waves >= 0.5
    AND duration_ns / launches >= 5000
    AND coalesce(tensor_pct, 0) < 20;  -- tensor kernels hide latency with asynchronous copies, not with warps
