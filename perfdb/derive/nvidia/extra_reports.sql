-- Formulas multiply a rate by the first report's time, so an extra report's rates are scaled to give its own counts.
-- Needs: derive/helpers, derive/join/extra_reports, derive/loading
-- Fills: derive/nvidia/values
-- When: nvidia, extra_report

INSERT INTO borrowed_inputs
WITH clocks AS (
    SELECT
        file_id,
        ordinal,
        arg_min(value, preference) FILTER (input = 'duration_ns') AS duration_ns,
        arg_min(value, preference) FILTER (input = 'sm_hz') AS sm_hz,
        arg_min(value, preference) FILTER (input = 'l2_cycles') AS l2_cycles
    FROM _facts.metric_values
    SEMI JOIN loading USING (file_id)
    INNER JOIN wanted_metrics USING (metric_id)
    GROUP BY ALL
),

ratios AS (
    SELECT
        borrowed.*,
        coalesce(_derived.ratio(own.duration_ns, prime.duration_ns), 1) AS time_ratio,
        coalesce(_derived.ratio(own.sm_hz, prime.sm_hz), 1) AS clock_ratio,
        _derived.ratio(own.l2_cycles, coalesce(prime.l2_cycles, own.l2_cycles)) AS l2_ratio
    FROM _derived.borrowed_values AS borrowed
    SEMI JOIN loading USING (file_id)
    LEFT JOIN clocks AS own ON other_file_id = own.file_id AND other_ordinal = own.ordinal
    LEFT JOIN clocks AS prime ON borrowed.file_id = prime.file_id AND borrowed.ordinal = prime.ordinal
)

SELECT file_id, ordinal, input, preference, value * CASE
    WHEN metric LIKE '%.sum.per_second' OR input = 'dram_active_pct' THEN time_ratio
    WHEN metric LIKE '%.sum.per_cycle_elapsed' OR input = 'issued_pct' THEN time_ratio * clock_ratio
    WHEN input = 'l2_sectors_pct' THEN coalesce(l2_ratio, time_ratio)
    ELSE 1
END
FROM ratios
INNER JOIN wanted_metrics USING (metric_id);
