-- Atomics queue at a few addresses: one L2 slice is busy with them while the rest of the GPU waits.
-- Without that slice's counter, it shows as a full grid that is mostly atomics and loads nothing.

CREATE MACRO _derived.rule_atomic_contention(signals) AS TABLE
SELECT
    *,
    'atomic_contention' AS finding,
    concat_ws(
        '; ',
        format('atomics are {:.0f}% of L2 traffic', 100 * least(atomic_share, 1)),
        format('the hottest slice is {:.0f}% busy with them', atomic_pct),
        format('memory as a whole {:.0f}%', memory_pct)
    ) AS evidence,
    'Reduce within the warp or block first, or spread the updates over more addresses.' AS advice,
    -- A single address keeps its slice only a third busy.
    least(3 * atomic_pct, 100 - greatest(compute_pct, memory_pct)) / 100 AS share
FROM query_table(signals)
WHERE duration_ns / launches >= 5000 AND CASE
    WHEN atomic_pct IS NOT NULL THEN atomic_pct >= 20 AND atomic_pct >= 2 * memory_pct
    ELSE atomic_share >= 0.3 AND greatest(compute_pct, memory_pct) < 10 AND blocks >= sm_count
END;
