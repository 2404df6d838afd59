-- What the rules read.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, views/rooflines/instruction, views/sums

-- One row per profiled kernel and path: the figures that the rules of `findings` read.
-- A percentage is of the unit's peak, over the kernel's time.
-- Other columns: instruction_roofline
CREATE VIEW kernel_signals AS
WITH counts AS (
    SELECT model.*, devices.sm_count, devices.warp_size, 100 / nullif(model.duration_ns, 0) AS to_pct
    FROM _derived.instruction_model('_derived.kernel_sums', _derived.kernel_columns() || [
        'active_instructions', 'shared_wavefronts', 'global_requests',
        'ideal_global_transactions', 'excess_wavefronts', 'atomic_transactions', 'flops',
        'l1_busy_ns', 'l2_busy_ns', 'dram_busy_ns', 'fp64_busy_ns', 'fp32_busy_ns', 'tensor_busy_ns',
        'integer_busy_ns', 'special_busy_ns', 'load_store_busy_ns', 'atomic_busy_ns', 'occupied_ns', 'occupiable_ns',
        'grid_size_ns', 'waves_ns', 'tail_ns', 'register_limited_ns', 'shared_limited_ns', 'roof', 'other_execution'
    ]) AS model
    LEFT JOIN _derived.devices ON model.run = devices.run AND model.device IS NOT DISTINCT FROM devices.device
)

SELECT
    COLUMNS(lambda name: list_contains(_derived.kernel_columns(), name)),
    -- run_time_ns: Its time in the run: the call tree's if that is of the same work, else that of its profiled launches.
    coalesce(CASE WHEN NOT other_execution THEN calltree_gpu_time_s * 1e9 END, duration_ns) AS run_time_ns,
    -- clock: Whose time that is: `calltree` or `ncu`.
    CASE WHEN calltree_gpu_time_s IS NULL OR other_execution THEN 'ncu' ELSE 'calltree' END AS clock,
    -- sm_throughput_pct: Nsight Compute's figure for the busiest unit of the SM.
    sm_throughput_pct,
    -- memory_throughput_pct: Its figure for the busiest unit of the memory system.
    memory_throughput_pct,
    -- issue_pct: Load on instruction issue.
    pct_of_issue_roof AS issue_pct,
    -- l1_pct: Load on L1: Nsight Compute's figure, else the percentage of the roof.
    coalesce(l1_busy_ns * to_pct, pct_of_l1_roof) AS l1_pct,
    -- l2_pct: Load on L2, likewise.
    coalesce(l2_busy_ns * to_pct, pct_of_l2_roof) AS l2_pct,
    -- dram_pct: Load on DRAM, likewise.
    coalesce(dram_busy_ns * to_pct, pct_of_dram_roof) AS dram_pct,
    -- fp64_pct: Load on the FP64 pipe: Nsight Compute's figure, else the percentage of the FLOP roof.
    coalesce(fp64_busy_ns, _derived.flops_in(flops, 'fp64', launches) / roof['fp64']) * to_pct AS fp64_pct,
    -- fp32_pct: Load on the FMA pipe, likewise.
    coalesce(fp32_busy_ns, _derived.flops_in(flops, 'fp32', launches) / roof['fp32']) * to_pct AS fp32_pct,
    -- tensor_pct: Load on the tensor cores.
    tensor_busy_ns * to_pct AS tensor_pct,
    -- integer_pct: Load on the integer and logic pipe.
    integer_busy_ns * to_pct AS integer_pct,
    -- special_pct: Load on the pipe for special functions and conversions.
    special_busy_ns * to_pct AS special_pct,
    -- load_store_pct: Load on the pipe that issues loads and stores.
    load_store_busy_ns * to_pct AS load_store_pct,
    -- atomic_pct: Load on the busiest L2 slice's atomic unit.
    atomic_busy_ns * to_pct AS atomic_pct,
    -- compute_pct: `sm_throughput_pct`, else the load on the busiest unit that was measured.
    coalesce(sm_throughput_pct, greatest(issue_pct, fp64_pct, fp32_pct, tensor_pct)) AS compute_pct,
    -- memory_pct: `memory_throughput_pct`, else the load on the busiest level.
    coalesce(memory_throughput_pct, greatest(l1_pct, l2_pct, dram_pct)) AS memory_pct,
    -- class: `compute_bound` or `memory_bound` from 60%, else `latency_bound`. NULL if unmeasured units could bind.
    CASE
        WHEN sm_throughput_pct + memory_throughput_pct IS NULL AND coalesce(greatest(compute_pct, memory_pct), 0) < 80
            THEN NULL
        -- The SM's figure includes its load/store pipe, which is the memory system's front door.
        WHEN memory_pct >= 60 AND coalesce(compute_pct, 0) <= greatest(memory_pct, load_store_pct) + 1
            THEN 'memory_bound'
        WHEN compute_pct >= 60 THEN 'compute_bound'
        ELSE 'latency_bound'
    END AS class,
    -- unit: The unit that binds, such as `dram` or `fp64`; `sm` or `memory` if it is none of those measured.
    CASE
        WHEN class = 'memory_bound' AND dram_pct >= memory_pct - 1 THEN 'dram'
        WHEN class = 'memory_bound' AND greatest(l1_pct, l2_pct) >= 0.9 * memory_pct
            THEN _derived.largest(['l1', 'l2'], [l1_pct, l2_pct])
        WHEN class = 'memory_bound' THEN 'memory'
        WHEN class = 'compute_bound' THEN _derived.largest(
            ['fp64', 'tensor', 'fp32', 'integer', 'special', 'issue', 'sm'],
            -- A full pipe explains a full issue slot, so pipes get the benefit of a few points.
            [fp64_pct, tensor_pct, fp32_pct, integer_pct, special_pct, issue_pct - 5, 0.8 * compute_pct]
        )
    END AS unit,
    -- sectors_per_request: Sectors per global load or store of a warp.
    _derived.ratio(l1_global_transactions, global_requests) AS sectors_per_request,
    -- ideal_sectors_per_request: The sectors that the same bytes would take if they were contiguous.
    CASE WHEN ideal_global_transactions >= 0 AND global_requests > 0
        THEN greatest(ideal_global_transactions / global_requests, 1) END AS ideal_sectors_per_request,
    -- ideal_dram_pct: What would remain of `dram_pct` if global accesses were contiguous.
    dram_pct * least(_derived.ratio(ideal_global_transactions, dram_transactions), 1) AS ideal_dram_pct,
    -- global_share: Global transactions, as a share of L1's.
    _derived.ratio(l1_global_transactions, l1_transactions) AS global_share,
    -- local_share: Local transactions, as a share of L1's.
    _derived.ratio(l1_local_transactions, l1_transactions) AS local_share,
    -- shared_share: Shared transactions, as a share of L1's.
    _derived.ratio(l1_shared_transactions, l1_transactions) AS shared_share,
    -- conflict_share: Shared-memory wavefronts that bank conflicts caused, as a share of all.
    _derived.ratio(excess_wavefronts, shared_wavefronts) AS conflict_share,
    -- wavefronts_per_access: Shared-memory wavefronts per load or store of a warp.
    1 / nullif(shared_intensity, 0) AS wavefronts_per_access,
    -- atomic_share: Sectors of atomics and reductions, counted twice, as a share of L2's transactions.
    _derived.ratio(2 * atomic_transactions, l2_transactions) AS atomic_share,
    -- active_threads: Threads that do work in the average instruction.
    CASE WHEN NOT list_contains(substitutes, 'full_warps')
        THEN warp_size * _derived.ratio(coalesce(active_instructions, warp_instructions), issued_instructions) END
        AS active_threads,
    -- warp_size: Threads in a warp.
    warp_size,
    -- fp32_advantage: The FP32 roof over the FP64 roof.
    roof['fp32'] / roof['fp64'] AS fp32_advantage,
    -- occupancy_pct: Resident warps against the most that an SM holds.
    occupied_ns * to_pct AS occupancy_pct,
    -- occupancy_limit_pct: The occupancy that the launch's shape and resources allow.
    occupiable_ns * to_pct AS occupancy_limit_pct,
    -- occupancy_limited_by: `registers`, `shared memory` or `block size`.
    CASE
        WHEN register_limited_ns > 0 THEN 'registers'
        WHEN shared_limited_ns > 0 THEN 'shared memory'
        WHEN register_limited_ns = 0 THEN 'block size'
    END AS occupancy_limited_by,
    -- blocks: Blocks in a launch; like `waves`, a mean weighted by time.
    grid_size_ns * to_pct / 100 AS blocks,
    -- sm_count: The device's streaming multiprocessors.
    sm_count,
    -- waves: How many times over the blocks fill the device.
    waves_ns * to_pct / 100 AS waves,
    -- tail_share: The share of the time that a last, partial wave wastes, among launches of one to five waves.
    tail_ns * to_pct / 100 AS tail_share,
    l1_intensity,
    l2_intensity,
    dram_intensity
FROM counts;
