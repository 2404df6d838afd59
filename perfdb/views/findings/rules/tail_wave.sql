-- A last, partial wave of blocks leaves most of the device empty for a good part of the launch.

CREATE MACRO _derived.rule_tail_wave(signals) AS TABLE
SELECT
    *,
    'tail_wave' AS finding,
    format('{:.4g} waves; the last is partly empty for {:.0f}% of the time', waves, 100 * tail_share) AS evidence,
    'Size the grid to a whole number of waves, or split the work into many more blocks.' AS advice,
    least(tail_share, 1 - greatest(compute_pct, memory_pct) / 100) AS share
FROM query_table(signals)
WHERE tail_share >= 0.2 AND greatest(compute_pct, memory_pct) < 80 AND duration_ns / launches >= 20000;
