-- Each device's roofs: those that rocprof-compute measured where they can be true, else its peaks in theory.
-- Needs: derive/amd/launches, derive/amd/work
-- Fills: derive/counts/tables
-- When: amd

-- One row per device and roof. Its benchmarks count packed instructions twice and L1's bytes as used, which the
-- counters do not, and some reach a third of the peak. So one holds only between 60% and 100% of the theory,
-- and if no kernel beat it.
CREATE TEMP TABLE amd_roofs AS
WITH peaks AS (
    SELECT run, device, file_id, device_key, unnest([
        { 'roof': 'issue', 'theory': cycles_per_ns, 'benchmark': '' },
        { 'roof': 'l1_bandwidth', 'theory': cycles_per_ns * line_bytes, 'benchmark': 'L1Bw' },
        { 'roof': 'shared_bandwidth', 'theory': cycles_per_ns * 128, 'benchmark': 'LDSBw' },
        { 'roof': 'l2_bandwidth', 'theory': ghz * dies * l2_channels_per_die * 128, 'benchmark': 'L2Bw' },
        { 'roof': 'dram_bandwidth', 'theory': hbm_bytes_per_ns, 'benchmark': 'HBMBw' },
        { 'roof': 'fp64', 'theory': cycles_per_ns * 128, 'benchmark': 'FP64Flops' },
        { 'roof': 'fp32', 'theory': cycles_per_ns * 128, 'benchmark': 'FP32Flops' },
        { 'roof': 'fp16', 'theory': cycles_per_ns * 128, 'benchmark': 'FP16Flops' },
        { 'roof': 'tensor_fp64', 'theory': cycles_per_ns * matrix_fp64, 'benchmark': 'MFMAF64Flops' },
        { 'roof': 'tensor_fp32', 'theory': cycles_per_ns * matrix_fp32, 'benchmark': 'MFMAF32Flops' },
        { 'roof': 'tensor_tf32', 'theory': cycles_per_ns * matrix_tf32, 'benchmark': '' },
        { 'roof': 'tensor_fp16', 'theory': cycles_per_ns * matrix_fp16, 'benchmark': 'MFMAF16Flops' },
        { 'roof': 'tensor_bf16', 'theory': cycles_per_ns * matrix_fp16, 'benchmark': 'MFMABF16Flops' },
        { 'roof': 'tensor_fp8', 'theory': cycles_per_ns * matrix_fp8, 'benchmark': 'MFMAF8Flops' },
        { 'roof': 'tensor_fp4', 'theory': cycles_per_ns * matrix_fp4, 'benchmark': 'MFMAF6F4Flops' },
        { 'roof': 'tensor_int8', 'theory': cycles_per_ns * matrix_int8, 'benchmark': 'MFMAI8Ops' }
    ], recursive := TRUE)
    FROM amd_devices
    WHERE line_bytes IS NOT NULL
),

benchmarks AS (
    SELECT file_id, device_key, split_part(attribute, '[', 1) AS benchmark, value
    FROM _facts.device_attributes
    SEMI JOIN amd_devices USING (file_id)
    WHERE attribute LIKE '%]' AND value > 0
),

reached AS (
    SELECT run, device, roof, max(amount / time_ns) AS best
    FROM (
        SELECT run, device, time_ns, precision AS roof, flops AS amount FROM amd_flops
        UNION ALL
        SELECT
            run, device, time_ns, unnest(['l1_bandwidth', 'l2_bandwidth', 'dram_bandwidth']),
            unnest([l1_bytes, l2_bytes, hbm_bytes])
        FROM amd_work
    ) AS amounts
    GROUP BY ALL
)

SELECT
    run, device, roof, max(theory) AS theory, median(value) AS measured, coalesce(max(best), 0) AS best,
    coalesce(measured >= max(best), TRUE) AND (measured / max(theory) BETWEEN 0.6 AND 1 OR max(best) > max(theory))
        AS holds
FROM peaks
LEFT JOIN benchmarks USING (file_id, device_key, benchmark)
LEFT JOIN reached USING (run, device, roof)
WHERE theory > 0
GROUP BY run, device, roof;

INSERT INTO _derived.devices
SELECT run, device, max(cus), 64 FROM amd_devices GROUP BY ALL;

INSERT INTO _derived.device_roofs
SELECT run, device, roof, 'nominal', theory FROM amd_roofs
UNION ALL
SELECT run, device, roof, 'benchmark', measured FROM amd_roofs WHERE holds AND measured > 0;

INSERT INTO remarks
SELECT DISTINCT run, 'no_roofs', CASE
    WHEN arch IS NULL THEN 'no roofs or rates, since sysinfo.csv or agent_info.csv is missing; load the whole folder'
    WHEN line_bytes IS NULL
        THEN format('no roofs or rates for {}; its times and counters are in `kernel_metrics`', arch)
    ELSE 'no roofs, since the files do not give the compute units and their clock; see `perfdb ceilings --set`'
END
FROM amd_devices
WHERE line_bytes + cycles_per_ns IS NULL
UNION ALL
SELECT DISTINCT run, 'wrong_device', format(
    'the files give {} {:.0f} of its {:.0f} dies, so its roofs follow from its compute units', device, recorded_dies,
    dies
)
FROM amd_devices
WHERE recorded_dies < dies
UNION ALL
SELECT run, 'other_roofs',
    'peaks in theory stand in for measured roofs that a kernel beat or that do not fit the counters: '
    || array_to_string(list_sort(list(DISTINCT roof)), ', ')
FROM amd_roofs
WHERE measured > 0 AND holds IS NOT TRUE
GROUP BY run;
