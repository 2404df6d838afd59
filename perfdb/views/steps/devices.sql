-- One row per model of GPU in a run: its specification, and its clocks and peaks as profiled.
WITH weighted AS (
    -- Clocks read low in short kernels, so they come from the launches at least a tenth as long as the longest.
    SELECT
        *,
        CASE
            WHEN duration_ns >= max(duration_ns) OVER of_device / 10 THEN duration_ns
            WHEN max(duration_ns) OVER of_device IS NULL THEN 1
        END AS weight
    FROM measured
    WINDOW of_device AS (PARTITION BY run, device)
),

tensor_peaks AS (
    SELECT DISTINCT run, device, capability, unnest(tensor_peaks, recursive := TRUE) FROM measured
),

tensor_roofs AS (
    SELECT run, device, list({ 'precision': precision, 'peak': peak } ORDER BY precision) AS tensor_peaks
    FROM (
        SELECT
            run,
            device,
            precision,
            -- Since Ampere a parent's peak assumes sparse operands, which FP64 cannot have.
            coalesce(
                max(stated_peak),
                max(parent_peak / CASE WHEN capability >= 8 AND precision != 'tensor_fp64' THEN 2 ELSE 1 END)
            ) AS peak
        FROM tensor_peaks
        GROUP BY ALL
    )
    GROUP BY ALL
),

specs AS (
    SELECT
        run,
        device,
        max(COLUMNS('^(capability|sm_count|issue_width|boost_hz|nominal_dram_bytes_per_s)$')),
        -- Whole hertz, so that the order of summing does not show.
        round(weighted_avg(nullif(sm_hz, 0), weight)) AS sm_hz,
        round(weighted_avg(nullif(coalesce(l2_hz, 1e9 * l2_cycles / nullif(l2_slices * duration_ns, 0)), 0), weight))
            AS l2_hz,
        round(weighted_avg(nullif(dram_hz, 0), weight)) AS dram_hz,
        max(coalesce(l2_peak, l2_slices * l2_return_sectors)) AS l2_sectors_per_cycle,
        max(coalesce(dram_peak, dram_bytes_per_cycle)) AS dram_bytes_per_cycle,
        max(coalesce(dfma_peak, sm_count * fp64_fmas)) AS fp64_fmas_per_cycle,
        max(coalesce(ffma_peak, sm_count * fp32_fmas)) AS fp32_fmas_per_cycle,
        max(coalesce(hfma_peak, sm_count * fp16_fmas)) AS fp16_fmas_per_cycle,
        max(tensor_instructions_peak) AS tensor_instructions_per_cycle
    FROM weighted
    GROUP BY run, device
)

SELECT specs.*, tensor_roofs.tensor_peaks
FROM specs
LEFT JOIN tensor_roofs ON specs.run = tensor_roofs.run AND specs.device IS NOT DISTINCT FROM tensor_roofs.device
