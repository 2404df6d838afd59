-- What the reports of a run leave unknown.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/loading
-- When: counters

-- One row per run and metric that would fill a gap.
CREATE TABLE _derived.gaps AS
WITH gaps AS (
    SELECT DISTINCT
        run,
        unnest([
            CASE WHEN duration_ns IS NULL THEN 'duration_ns' END,
            CASE WHEN warp_instructions IS NULL OR list_contains(substitutes, 'full_warps')
                THEN 'warp_instructions' END,
            CASE WHEN requested_transactions IS NULL THEN 'l1_global_transactions' END,
            CASE WHEN l1_global_transactions IS NULL AND requested_transactions >= 0 THEN 'tma_transactions' END,
            CASE WHEN l1_local_transactions IS NULL THEN 'l1_local_transactions' END,
            CASE WHEN shared_wavefronts IS NULL THEN 'l1_shared_transactions' END,
            CASE WHEN l2_transactions IS NULL THEN 'l2_transactions' END,
            CASE WHEN dram_transactions IS NULL THEN 'dram_transactions' END,
            CASE WHEN issued_instructions IS NULL THEN 'issued_instructions' END,
            CASE WHEN global_instructions IS NULL THEN 'global_intensity' END,
            CASE WHEN shared_instructions IS NULL THEN 'shared_intensity' END,
            CASE WHEN _derived.flops_in(flops, 'fp64', profiled_launches) IS NULL THEN 'fp64' END,
            CASE WHEN _derived.flops_in(flops, 'fp32', profiled_launches) IS NULL THEN 'fp32' END,
            CASE WHEN _derived.flops_in(flops, 'fp16', profiled_launches) IS NULL THEN 'fp16' END,
            CASE WHEN NOT contains(coalesce(flops::VARCHAR, ''), 'tensor_') AND tensor_busy_ns IS DISTINCT FROM 0
                THEN 'tensor' END,
            CASE WHEN l1_bytes IS NULL THEN 'l1_bytes' END,
            CASE WHEN l2_bytes IS NULL THEN 'l2_bytes' END,
            CASE WHEN dram_bytes IS NULL THEN 'dram_bytes' END,
            CASE WHEN sm_busy_ns + memory_busy_ns IS NULL THEN 'throughput' END,
            CASE WHEN occupied_ns + occupiable_ns + waves_ns IS NULL THEN 'occupancy' END,
            CASE WHEN global_requests + ideal_global_transactions IS NULL AND l1_global_transactions IS DISTINCT FROM 0
                THEN 'sectors_per_request' END,
            CASE WHEN excess_wavefronts IS NULL AND shared_wavefronts IS DISTINCT FROM 0 THEN 'bank_conflicts' END
        ]) AS needed_by
    FROM _derived.kernel_counts
    SEMI JOIN loading USING (run)
    WHERE profiled_launches > 0
)

SELECT cures.* FROM gaps INNER JOIN cures USING (run, needed_by);
