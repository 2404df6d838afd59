-- A busy outer level moves more data than the one inside it asks for. L2 is allowed more: on large chips it
-- also counts traffic between its halves, atomics count twice, and L1 does not see copies that feed tensor cores.
CREATE MACRO _derived.rule_intensity_inversion(signals) AS TABLE
SELECT
    run,
    path,
    signature,
    'intensity_inversion' AS finding,
    format('{} moves {:.3g} times the data of {}, and is {:.0f}% busy', outer_level, excess, inner_level, load_pct)
        AS evidence,
    'Use all of each 64-byte line that is fetched: make strided or scattered accesses denser.' AS advice,
    (1 - 1 / excess) * least(load_pct, 100) / 100 AS share
FROM (
    SELECT
        *,
        coalesce(l2_intensity > 1.25 * dram_intensity, FALSE) AS at_dram,
        CASE WHEN at_dram THEN 'DRAM' ELSE 'L2' END AS outer_level,
        CASE WHEN at_dram THEN 'L2' ELSE 'L1' END AS inner_level,
        CASE WHEN at_dram THEN l2_intensity / dram_intensity ELSE l1_intensity / l2_intensity END AS excess,
        CASE WHEN at_dram THEN dram_pct ELSE l2_pct END AS load_pct
    FROM query_table(signals)
)
WHERE load_pct >= 30 AND (at_dram OR (excess > 2.5 AND coalesce(atomic_share, 0) < 0.1 AND tensor_pct < 1));
