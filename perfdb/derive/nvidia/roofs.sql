-- Each device's roofs: its peaks per cycle, at the clocks that the report measured and at boost clocks.
-- Needs: derive/nvidia/launches, derive/nvidia/models, derive/nvidia/tensor
-- Fills: derive/counts/tables
-- When: nvidia

CREATE TEMP TABLE device_peaks AS
WITH weighted AS (
    -- Clocks read low in short kernels, so they come from the launches at least a tenth as long as the longest.
    SELECT
        *,
        CASE
            WHEN duration_ns >= max(duration_ns) OVER of_device / 10 THEN duration_ns
            WHEN max(duration_ns) OVER of_device IS NULL THEN 1
        END AS weight
    FROM launch_inputs
    WINDOW of_device AS (PARTITION BY run, device)
)

SELECT
    run,
    device,
    max(COLUMNS('^(capability|sm_count|issue_width|boost_hz|nominal_dram_bytes_per_s|tensor_fp16)$')),
    -- Whole hertz, so that the order of summing does not show.
    round(weighted_avg(nullif(sm_hz, 0), weight)) AS sm_hz,
    round(weighted_avg(nullif(coalesce(l2_hz, 1e9 * l2_cycles / nullif(l2_slices * duration_ns, 0)), 0), weight))
        AS l2_hz,
    round(weighted_avg(nullif(dram_hz, 0), weight)) AS dram_hz,
    max(coalesce(l2_peak, l2_slices * l2_return_sectors)) AS l2_sectors,
    max(coalesce(dram_peak, dram_bytes_per_cycle)) AS dram_bytes,
    max(coalesce(dfma_peak, sm_count * fp64_fmas)) AS fp64_fmas,
    max(coalesce(ffma_peak, sm_count * fp32_fmas)) AS fp32_fmas,
    max(coalesce(hfma_peak, sm_count * fp16_fmas)) AS fp16_fmas
FROM weighted
GROUP BY run, device;

INSERT INTO _derived.devices SELECT run, device, sm_count, 32 FROM device_peaks;

INSERT INTO _derived.vendors
SELECT DISTINCT run, 'NVIDIA', 32, 'Nsight Compute', 'perfdb profile -- PROGRAM', 'ncu', '--metrics', ',',
    []::VARCHAR[][]
FROM device_peaks;

INSERT INTO remarks
SELECT DISTINCT
    run, 'no_roofs', 'no roofs, since the files hold no device attributes; load the file again by name with --gpu NAME'
FROM device_peaks
WHERE sm_count IS NULL;

INSERT INTO _derived.device_roofs
WITH tensor_roofs AS (
    -- The fastest of the paths that ran, or else of the dense ones.
    SELECT run, device, precision, coalesce(
        max(peak) FILTER (flops > 0 AND is_innermost AND instruction != ''),
        max(peak) FILTER (flops > 0 AND is_innermost),
        max(peak) FILTER (sparsity != 'on')
    ) AS peak
    FROM tensor_paths
    GROUP BY ALL
),

per_cycle AS (
    SELECT *, unnest([
        { 'roof': 'issue', 'amount': sm_count * issue_width, 'hz': sm_hz },
        { 'roof': 'l1_bandwidth', 'amount': sm_count * 128, 'hz': sm_hz },  -- the width of its data path
        { 'roof': 'l2_bandwidth', 'amount': 32 * l2_sectors, 'hz': l2_hz },
        { 'roof': 'dram_bandwidth', 'amount': dram_bytes, 'hz': dram_hz },
        { 'roof': 'fp64', 'amount': 2 * fp64_fmas, 'hz': sm_hz },
        { 'roof': 'fp32', 'amount': 2 * fp32_fmas, 'hz': sm_hz },
        { 'roof': 'fp16', 'amount': 4 * fp16_fmas, 'hz': sm_hz }
    ], recursive := TRUE)
    FROM device_peaks
    UNION ALL BY NAME
    SELECT device_peaks.*, precision AS roof, peak AS amount, sm_hz AS hz
    FROM device_peaks
    INNER JOIN tensor_roofs
        ON device_peaks.run = tensor_roofs.run AND device_peaks.device IS NOT DISTINCT FROM tensor_roofs.device
    UNION ALL BY NAME
    SELECT *, sm_hz AS hz, unnest(_derived.tensor_peaks(capability, device, sm_count * tensor_fp16), recursive := TRUE)
    FROM device_peaks
    WHERE run NOT IN (SELECT tensor_roofs.run FROM tensor_roofs WHERE peak > 0)
)

SELECT * FROM (
    SELECT run, device, roof, unnest(['measured', 'estimated', 'nominal']), unnest([
        amount * hz,
        CASE WHEN roof = 'l2_bandwidth' THEN amount * sm_hz END,  -- no attribute gives the L2 clock
        CASE WHEN roof = 'dram_bandwidth' THEN nominal_dram_bytes_per_s ELSE amount * boost_hz END
    ]) / 1e9 AS value
    FROM per_cycle
)
WHERE value > 0;
