-- One row per value that only a second look has, under the launch of the first.
WITH run_values AS (
    SELECT metric_values.* FROM _facts.metric_values SEMI JOIN loading USING (file_id)
),

clocks AS (
    SELECT
        file_id,
        ordinal,
        arg_min(value, preference) FILTER (input = 'duration_ns') AS duration_ns,
        arg_min(value, preference) FILTER (input = 'sm_hz') AS sm_hz,
        arg_min(value, preference) FILTER (input = 'l2_cycles') AS l2_cycles
    FROM run_values
    INNER JOIN _facts.metrics USING (metric_id)
    INNER JOIN formula_inputs USING (metric)
    WHERE input IN ('duration_ns', 'sm_hz', 'l2_cycles')
    GROUP BY ALL
),

offered AS (
    SELECT pairs.run, pairs.look, pairs.file_id, pairs.ordinal,
        run_values.metric_id, run_values.value, run_values.text_id,
        coalesce(_derived.ratio(own.duration_ns, prime.duration_ns), 1) AS time_ratio,
        -- Formulas multiply a rate by the first look's time. This factor makes that the count of its own look.
        CASE
            WHEN metrics.metric LIKE '%.sum.per_second' OR formula_inputs.input = 'dram_active_pct' THEN time_ratio
            WHEN metrics.metric LIKE '%.sum.per_cycle_elapsed' OR formula_inputs.input = 'issued_pct'
                THEN time_ratio * coalesce(_derived.ratio(own.sm_hz, prime.sm_hz), 1)
            WHEN formula_inputs.input = 'l2_sectors_pct'
                THEN coalesce(_derived.ratio(own.l2_cycles, coalesce(prime.l2_cycles, own.l2_cycles)), time_ratio)
            ELSE 1
        END AS input_factor
    FROM run_values
    INNER JOIN _derived.launch_pairs AS pairs
        ON run_values.file_id = pairs.other_file_id AND run_values.ordinal = pairs.other_ordinal
    INNER JOIN _facts.metrics ON run_values.metric_id = metrics.metric_id
    LEFT JOIN formula_inputs ON metrics.metric = formula_inputs.metric
    LEFT JOIN clocks AS own ON pairs.other_file_id = own.file_id AND pairs.other_ordinal = own.ordinal
    LEFT JOIN clocks AS prime ON pairs.file_id = prime.file_id AND pairs.ordinal = prime.ordinal
)

SELECT run, file_id, metric_id, ordinal, value, text_id, input_factor
FROM offered
ANTI JOIN run_values USING (file_id, ordinal, metric_id)
QUALIFY row_number() OVER (PARTITION BY file_id, ordinal, metric_id ORDER BY look) = 1
