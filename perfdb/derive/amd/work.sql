-- Instructions, bytes and FLOPs from AMD's counters, which `chips.sql` names.
-- Needs: derive/amd/launches, derive/helpers
-- When: amd

-- One row per dispatch. The counters take every instruction for 64 lanes of work, however many are masked.
CREATE TEMP TABLE amd_work AS
WITH measured AS (
    SELECT
        *,
        coalesce(_derived.ratio(lane_cycles, 64 * valu_cycles), lane_pct / 100) AS counted_share,
        if(counted_share > 1, 1, counted_share) AS active_share  -- its two counts can be of different passes
    FROM dispatches
)

SELECT
    *,
    coalesce(valu, valu_per_wave * waves) AS issues,
    line_bytes * lookups AS l1_bytes,
    -- A read fetches a line; all else moves 64 bytes. That gives the known bytes of copies and transposes.
    line_bytes * l2_reads + 64 * (l2_writes + l2_atomics + l2_reductions) AS l2_bytes,
    64 * (reads + if(arch = 'gfx90a', 0, reads_128)) - 32 * reads_32 + 32 * (writes + writes_64) AS counted_hbm_bytes,
    -- On gfx950, FETCH_SIZE takes a read of 128 bytes for one of 64.
    coalesce(counted_hbm_bytes, if(arch != 'gfx950', 1024 * (fetched_kib + written_kib), NULL)) AS hbm_bytes
FROM measured;

-- One row per dispatch and precision that was counted.
CREATE TEMP TABLE amd_flops AS
SELECT run, device, launch_id, time_ns, precision, flops
FROM (
    SELECT *, 64 * coalesce(active_share, 1) AS lanes, unnest([
        { 'precision': 'fp64', 'flops': lanes * (add64 + mul64 + trans64 + 2 * fma64) },
        { 'precision': 'fp32', 'flops': lanes * (add32 + mul32 + trans32 + 2 * fma32) },
        { 'precision': 'fp16', 'flops': lanes * (add16 + mul16 + trans16 + 2 * fma16) },
        { 'precision': 'tensor_fp64', 'flops': 512 * mops_f64 },
        { 'precision': 'tensor_fp32', 'flops': 512 * mops_f32 },
        { 'precision': 'tensor_tf32', 'flops': 512 * mops_xf32 },
        { 'precision': 'tensor_fp16', 'flops': 512 * mops_f16 },
        { 'precision': 'tensor_bf16', 'flops': 512 * mops_bf16 },
        { 'precision': 'tensor_fp8', 'flops': 512 * mops_f8 },
        { 'precision': 'tensor_fp4', 'flops': 512 * mops_f6f4 },
        { 'precision': 'tensor_int8', 'flops': 512 * mops_i8 }
    ], recursive := TRUE)
    FROM amd_work
) AS parts
WHERE flops IS NOT NULL;
