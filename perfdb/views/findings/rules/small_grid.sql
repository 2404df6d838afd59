-- Too few blocks to occupy the device, in launches long enough for more of them to help.

CREATE MACRO _derived.rule_small_grid(signals) AS TABLE
SELECT
    *,
    'small_grid' AS finding,
    concat_ws('; ', format('{:.0f} blocks on {:.0f} SMs', blocks, sm_count), format('{:.2g} of a wave', waves))
        AS evidence,
    'Launch more blocks with less work in each, or run other kernels beside it.' AS advice,
    least(
        1 - CASE WHEN blocks < sm_count THEN blocks / sm_count ELSE waves END,
        1 - greatest(compute_pct, memory_pct) / 100,
        1 - 2500 * launches / duration_ns  -- an empty kernel takes about this long
    ) AS share
FROM query_table(signals)
WHERE
    duration_ns / launches >= 5000
    AND class IS DISTINCT FROM 'memory_bound'
    AND (blocks < 0.8 * sm_count OR (class = 'latency_bound' AND waves < 0.5));
