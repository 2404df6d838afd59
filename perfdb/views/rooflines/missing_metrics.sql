-- One row per run and metric that would fill a gap: some kernel has neither it nor a substitute.
CREATE VIEW missing_metrics AS
WITH gaps AS (
    SELECT DISTINCT
        run,
        unnest([
            CASE WHEN duration_ns IS NULL THEN 'duration_ns' END,
            CASE WHEN warp_instructions IS NULL OR substituted_full_warps > 0 THEN 'warp_instructions' END,
            CASE WHEN l1_global_transactions IS NULL THEN 'l1_global_transactions' END,
            CASE WHEN l1_local_transactions IS NULL THEN 'l1_local_transactions' END,
            CASE WHEN shared_wavefronts IS NULL THEN 'l1_shared_transactions' END,
            CASE WHEN l2_transactions IS NULL THEN 'l2_transactions' END,
            CASE WHEN dram_transactions IS NULL THEN 'dram_transactions' END,
            CASE WHEN issued_instructions IS NULL THEN 'issued_instructions' END,
            CASE WHEN global_instructions IS NULL THEN 'global_intensity' END,
            CASE WHEN shared_instructions IS NULL THEN 'shared_intensity' END,
            CASE WHEN fp64_flops IS NULL THEN 'fp64' END,
            CASE WHEN fp32_flops IS NULL THEN 'fp32' END,
            CASE WHEN fp16_flops IS NULL THEN 'fp16' END,
            CASE WHEN tensor_fp16_flops IS NULL AND tensor_busy_ns IS DISTINCT FROM 0 THEN 'tensor' END,
            CASE WHEN l1_bytes IS NULL THEN 'l1_bytes' END,
            CASE WHEN l2_bytes IS NULL THEN 'l2_bytes' END,
            CASE WHEN dram_bytes IS NULL THEN 'dram_bytes' END,
            CASE WHEN sm_busy_ns + memory_busy_ns IS NULL THEN 'throughput' END,
            CASE WHEN occupied_ns + occupiable_ns + waves_ns IS NULL THEN 'occupancy' END,
            CASE WHEN global_requests + ideal_global_transactions IS NULL AND l1_global_transactions IS DISTINCT FROM 0
                THEN 'sectors_per_request' END,
            CASE WHEN bank_conflicts IS NULL AND shared_wavefronts IS DISTINCT FROM 0 THEN 'bank_conflicts' END
        ]) AS needed_by
    FROM _derived.kernel_counts
    WHERE profiled_launches > 0
),

cures AS (
    SELECT needed_by, purpose, metric FROM formula_inputs WHERE preference = 1
    UNION ALL
    SELECT 'tensor', 'flop', _derived.tensor_metrics()
)

SELECT
    gaps.run,
    -- purpose: What falls short without it: `instruction`, `flop` or `diagnose`.
    cures.purpose,
    -- needed_by: The quantity that is unknown.
    needed_by,
    -- metric: What to give to `ncu --metrics`.
    cures.metric
FROM gaps
INNER JOIN cures USING (needed_by);
