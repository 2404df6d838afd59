-- A busy outer level moves more data than the one inside it asks for. L2 is allowed more: on large chips it
-- also counts traffic between its halves, atomics count twice, and L1 does not see copies that feed tensor cores.

CREATE MACRO _derived.rule_intensity_inversion(signals) AS TABLE
SELECT
    * EXCLUDE (l1_sees_all, dram_over_l1, levels, outer_level, inner_level, excess, load_pct),
    'intensity_inversion' AS finding,
    format('{} moves {:.3g} times the data of {}, and is {:.0f}% busy', outer_level, excess, inner_level, load_pct)
        AS evidence,
    'Use all of each 64-byte line that is fetched: make strided or scattered accesses denser.' AS advice,
    (1 - 1 / excess) * least(load_pct, 100) / 100 AS share
FROM (
    SELECT
        *,
        coalesce(atomic_share, 0) < 0.1 AND tensor_pct < 1 AS l1_sees_all,
        l1_intensity / dram_intensity AS dram_over_l1,
        CASE
            WHEN l2_intensity > 1.25 * dram_intensity THEN ['DRAM', 'L2']
            -- Fetching whole lines can at most double the traffic.
            WHEN l1_sees_all AND dram_over_l1 BETWEEN 1.25 AND 2.1 THEN ['DRAM', 'L1']
            WHEN l1_sees_all AND l1_intensity > 2.5 * l2_intensity THEN ['L2', 'L1']
        END AS levels,
        levels[1] AS outer_level,
        levels[2] AS inner_level,
        CASE inner_level WHEN 'L1' THEN l1_intensity ELSE l2_intensity END
        / CASE outer_level WHEN 'L2' THEN l2_intensity ELSE dram_intensity END AS excess,
        CASE outer_level WHEN 'L2' THEN l2_pct WHEN 'DRAM' THEN dram_pct END AS load_pct
    FROM query_table(signals)
)
WHERE load_pct >= 30;
