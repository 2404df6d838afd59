-- The neutral counts. A vector instruction is a warp instruction, and the LDS is shared memory beside L1.
-- Needs: derive/amd/chips, derive/amd/launches, derive/amd/roofs, derive/amd/work, derive/loading
-- Fills: derive/counts/tables
-- When: amd

CREATE TEMP TABLE amd_limits AS
SELECT run, device, roof, if(holds, coalesce(measured, theory), theory) AS per_ns FROM amd_roofs;

INSERT INTO launch_flops
SELECT launch_id, precision, flops, flops / per_ns
FROM amd_flops
LEFT JOIN (SELECT *, roof AS precision FROM amd_limits) AS limits USING (run, device, precision);

INSERT INTO _derived.launch_counts BY NAME
WITH bandwidths AS (
    SELECT
        run, device,
        max(per_ns) FILTER (roof = 'l1_bandwidth') AS l1_per_ns,
        max(per_ns) FILTER (roof = 'l2_bandwidth') AS l2_per_ns,
        max(per_ns) FILTER (roof = 'dram_bandwidth') AS hbm_per_ns
    FROM amd_limits
    GROUP BY ALL
),

loads AS (
    SELECT
        *,
        [l1_bytes / l1_per_ns, l2_bytes / l2_per_ns, hbm_bytes / hbm_per_ns, lds_cycles / cycles_per_ns] AS memory_ns,
        -- Older releases do not count the newest types, so only these must be known.
        matrix_ns + 0 * (mops_f16 + mops_bf16 + mops_f32 + mops_f64) AS tensor_ns,
        -- Matrix work draws so much power that the clock falls. Far fewer cycles than that are another pass's.
        CASE WHEN die_cycles / dies / ghz / time_ns BETWEEN 0.5 AND 1 THEN die_cycles / dies / ghz / time_ns ELSE 1 END
            AS clock_share,
        min(time_ns) OVER (PARTITION BY run, name_id, grid_size, round(10 * ln(1 + issues))) + 0 * issues AS twin_ns
    FROM amd_work
    LEFT JOIN bandwidths USING (run, device)
    LEFT JOIN (
        SELECT launch_id, sum(least_ns) AS matrix_ns FROM launch_flops WHERE precision ^@ 'tensor' GROUP BY ALL
    ) AS matrices USING (launch_id)
)

SELECT
    run,
    launch_id,
    device,
    time_ns AS duration_ns,
    issues AS issued_instructions,
    issues * coalesce(active_share, 1) AS warp_instructions,
    issues * active_share AS active_instructions,
    l1_bytes,
    l2_bytes,
    hbm_bytes AS dram_bytes,
    l1_bytes / 32 AS l1_transactions,
    l1_bytes / 32 AS l1_global_transactions,
    l1_bytes / 32 AS l1_piped_transactions,
    l2_bytes / 32 AS l2_transactions,
    hbm_bytes / 32 AS dram_transactions,
    accesses AS global_requests,
    l1_bytes / 32 AS requested_transactions,
    -- No counter has the width of an access, and a contiguous one of over 4 bytes a lane takes 16 look-ups.
    least(lookups, 16 * accesses) * line_bytes / 32 + 0 * accesses * lookups AS ideal_global_transactions,
    lds_cycles AS shared_wavefronts,
    lds_conflicts AS excess_wavefronts,
    lds_cycles / cycles_per_ns AS shared_busy_ns,
    tensor_ns / clock_share AS tensor_busy_ns,
    if(valu_cycles + tensor_ns >= 0, greatest(valu_cycles / cycles_per_ns, tensor_ns) / clock_share, NULL)
        AS sm_busy_ns,
    if(time_ns > 20 * twin_ns + 1e5, time_ns - twin_ns, 0) AS outlier_ns,
    if(list_count(memory_ns) = 4, list_max(memory_ns), NULL) AS memory_busy_ns,
    time_ns * grid_size AS grid_size_ns,
    list_filter([
        CASE WHEN valu IS NULL AND issues IS NOT NULL THEN 'issued_instructions' END,
        CASE WHEN active_share IS NULL AND issues > 0 THEN 'full_warps' END,
        CASE WHEN active_share IS NULL THEN 'unmasked' END,
        CASE WHEN active_share < 0.99 THEN 'mean_lanes' END,
        CASE WHEN counted_hbm_bytes IS NULL AND hbm_bytes IS NOT NULL THEN 'dram_transactions' END,
        'packed_fp32',
        'packed_fp16'
    ], lambda name: name IS NOT NULL) AS substitutes
FROM loads
ORDER BY launch_id;

INSERT INTO cures
SELECT DISTINCT run, needed_by, CASE
    WHEN needed_by LIKE '%\_instructions' ESCAPE '\' OR needed_by LIKE '%transactions' THEN 'instruction'
    WHEN needed_by IN ('throughput', 'bank_conflicts', 'sectors_per_request') THEN 'diagnose'
    ELSE 'flop'
END, metric
FROM (SELECT arch, metric, unnest(needed_by) AS needed_by FROM _derived.amd_inputs) AS needs
INNER JOIN amd_devices USING (arch)
ANTI JOIN (
    SELECT run, metric
        FROM (SELECT DISTINCT file_id, metric_id FROM _facts.metric_values SEMI JOIN amd_metrics USING (metric_id)
        SEMI JOIN loading USING (file_id)) AS present
    INNER JOIN loading USING (file_id)
    INNER JOIN _facts.metrics USING (metric_id)
) AS held USING (run, metric);

-- Raw counters add up. Derived ones are rates, or means over wavefronts, but for a few totals.
INSERT INTO _derived.metric_rules BY NAME
SELECT
    metric_id,
    metric,
    CASE
        WHEN metric = 'Dispatch_Duration' THEN 'ns'
        WHEN regexp_full_match(metric, '(?i)(fetch|write)_?size') THEN 'KiB'
        WHEN metric IN ('LDS_Per_Workgroup', 'Scratch_Per_Workitem') THEN 'byte'
    END AS unit,
    CASE
        WHEN unit = 'byte' OR metric LIKE '%GPR' THEN 'constant'
        WHEN unit IS NOT NULL OR metric = 'Wavefronts' THEN 'sum'
        WHEN regexp_matches(metric, '_(min|max)$') THEN metric[-3:]
        WHEN regexp_full_match(metric, '[A-Z][A-Z0-9]*(_[A-Z0-9]+)+(_sum|_avr|\[\d+\])?')
            AND NOT regexp_matches(metric, 'PERCENT|UTIL|RATE|LATENCY$|^CU_OCC') THEN 'sum'
        ELSE 'weighted mean'
    END AS merge_rule
FROM _facts.metrics
ANTI JOIN _derived.metric_rules USING (metric_id)
WHERE vendor = 'amd';
