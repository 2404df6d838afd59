-- What the rules read.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/paths, views/findings/libraries
-- Needs: views/rooflines/instruction, views/sums

-- One row per kernel at a path and reason for stalls.
CREATE VIEW _derived.stall_sums AS
SELECT
    run, _derived.folded(stall_counts.path) AS path, name_id, reason, meaning, sum(cycles) AS cycles,
    100 * sum(cycles) / sum(sum(cycles)) OVER (PARTITION BY run, _derived.folded(stall_counts.path), name_id) AS pct
FROM _derived.stall_counts
GROUP BY run, _derived.folded(stall_counts.path), name_id, reason, meaning;

-- One row per profiled kernel and path: the figures that the rules of `findings` read.
-- A percentage is of the unit's peak, over the kernel's time.
-- Other columns: instruction_roofline
CREATE VIEW kernel_signals AS
WITH counts AS (
    SELECT model.*, devices.sm_count, devices.warp_size, stalls.* EXCLUDE (run, path, name_id),
        100 / nullif(model.duration_ns, 0) AS to_pct
    FROM _derived.instruction_model('_derived.kernel_sums', _derived.kernel_columns() || [
        'name_id', 'requested_transactions', 'older_tensor_ns', 'dram_bytes', 'active_instructions',
        'shared_wavefronts',
        'global_requests',
        'ideal_global_transactions', 'excess_wavefronts', 'atomic_transactions', 'flops',
        'l1_busy_ns', 'shared_busy_ns', 'l2_busy_ns', 'dram_busy_ns', 'fp64_busy_ns', 'fp32_busy_ns', 'tensor_busy_ns',
        'integer_busy_ns', 'special_busy_ns', 'load_store_busy_ns', 'atomic_busy_ns', 'occupied_ns', 'occupiable_ns',
        'grid_size_ns', 'waves_ns', 'tail_ns', 'register_limited_ns', 'shared_limited_ns', 'roof', 'other_execution',
        'outlier_ns', 'given'
    ]) AS model
    LEFT JOIN _derived.devices ON model.run = devices.run AND model.device IS NOT DISTINCT FROM devices.device
    LEFT JOIN (
        SELECT run, path, name_id, arg_max(reason, cycles) AS stall, max(pct) AS stall_pct,
            arg_max_null(meaning, cycles) AS stall_meaning
        FROM _derived.stall_sums
        WHERE reason NOT IN ('selected', 'not_selected')
        GROUP BY ALL
    ) AS stalls ON model.run = stalls.run AND model.path = stalls.path AND model.name_id = stalls.name_id
),

-- In layers, since DuckDB plans a column anew wherever another in the same list names it.
loads AS (
    SELECT
        *,
        -- issue_pct: Load on instruction issue.
        pct_of_issue_roof AS issue_pct,
        -- l1_pct: Load on L1: Nsight Compute's figure, else the percentage of the roof.
        coalesce(l1_busy_ns * to_pct, pct_of_l1_roof) AS l1_pct,
        -- shared_pct: Load on shared memory, where that is no part of L1.
        shared_busy_ns * to_pct AS shared_pct,
        -- l2_pct: Load on L2, likewise.
        coalesce(l2_busy_ns * to_pct, pct_of_l2_roof) AS l2_pct,
        -- dram_pct: Load on DRAM, likewise.
        coalesce(dram_busy_ns * to_pct, pct_of_dram_roof) AS dram_pct,
        -- fp64_pct: Load on the FP64 pipe: Nsight Compute's figure, else the percentage of the FLOP roof.
        coalesce(fp64_busy_ns, _derived.flops_in(flops, 'fp64', launches) / roof['fp64']) * to_pct AS fp64_pct,
        -- fp32_pct: Load on the FMA pipe, likewise.
        coalesce(fp32_busy_ns, _derived.flops_in(flops, 'fp32', launches) / roof['fp32']) * to_pct AS fp32_pct,
        -- tensor_pct: Load on the tensor cores.
        coalesce(tensor_busy_ns,
            list_sum(list_transform(flops, lambda part: CASE WHEN part.precision ^@ 'tensor' THEN part.least_ns END)))
        * to_pct AS tensor_pct,
        -- older_tensor: True if the chip has faster matrix instructions than those that ran.
        older_tensor_ns > duration_ns / 2 AS older_tensor,
        -- integer_pct: Load on the integer and logic pipe.
        integer_busy_ns * to_pct AS integer_pct,
        -- special_pct: Load on the pipe for special functions and conversions.
        special_busy_ns * to_pct AS special_pct,
        -- load_store_pct: Load on the pipe that issues loads and stores.
        load_store_busy_ns * to_pct AS load_store_pct,
        -- atomic_pct: Load on the busiest L2 slice's atomic unit.
        atomic_busy_ns * to_pct AS atomic_pct
    FROM counts
),

sides AS (
    SELECT
        *,
        -- compute_pct: `sm_throughput_pct`, else the load on the busiest unit that was measured.
        coalesce(sm_throughput_pct, greatest(issue_pct, fp64_pct, fp32_pct, tensor_pct)) AS compute_pct,
        -- memory_pct: `memory_throughput_pct`; without that, or under your own roofs, the busiest level's load.
        coalesce(
            CASE WHEN dram_busy_ns IS NOT NULL OR NOT coalesce(list_has_any(given, ['l1', 'l2', 'dram']), FALSE)
                THEN memory_throughput_pct END,
            greatest(l1_pct, shared_pct, l2_pct, dram_pct)
        ) AS memory_pct
    FROM loads
),

classed AS (
    SELECT
        *,
        -- class: `compute_bound` or `memory_bound` from 60%, else `latency_bound`. NULL if unmeasured units could bind.
        CASE
            WHEN sm_throughput_pct + memory_throughput_pct IS NULL
                AND coalesce(greatest(compute_pct, memory_pct), 0) < 80
                THEN NULL
            -- Tensor cores read their operands through L1, which is then as busy as they are.
            WHEN tensor_pct >= 60 AND tensor_pct >= greatest(memory_pct - 5, dram_pct) THEN 'compute_bound'
            -- The SM's figure includes its load/store pipe, which is the memory system's front door.
            WHEN memory_pct >= 60 AND coalesce(compute_pct, 0) <= greatest(memory_pct, load_store_pct) + 1
                THEN 'memory_bound'
            WHEN compute_pct >= 60 THEN 'compute_bound'
            ELSE 'latency_bound'
        END AS class
    FROM sides
),

bound AS (
    SELECT
        *,
        -- unit: The unit that binds, such as `dram` or `fp64`; `sm` or `memory` if it is none of those measured.
        CASE
            WHEN class = 'memory_bound' AND dram_pct >= memory_pct - 1 THEN 'dram'
            WHEN class = 'memory_bound' AND greatest(l1_pct, shared_pct, l2_pct) >= 0.9 * memory_pct
                THEN _derived.largest(['l1', 'shared', 'l2'], [l1_pct, shared_pct, l2_pct])
            WHEN class = 'memory_bound' THEN 'memory'
            WHEN class = 'compute_bound' THEN _derived.largest(
                ['fp64', 'tensor', 'fp32', 'integer', 'special', 'issue', 'sm'],
                -- A full pipe explains a full issue slot, so pipes get the benefit of a few points.
                [fp64_pct, tensor_pct, fp32_pct, integer_pct, special_pct, issue_pct - 5, 0.8 * compute_pct]
            )
        END AS unit
    FROM classed
)

SELECT
    COLUMNS(lambda name: list_contains(_derived.kernel_columns(), name)),
    -- run_time_ns: Its time in the run: the call tree's if that is of the same work, else its profiled launches'.
    coalesce(CASE WHEN NOT other_execution THEN calltree_gpu_time_s * 1e9 END, duration_ns) AS run_time_ns,
    -- clock: Whose time that is: `calltree` or `ncu`.
    CASE WHEN calltree_gpu_time_s IS NULL OR other_execution THEN 'ncu' ELSE 'calltree' END AS clock,
    -- sm_throughput_pct: Nsight Compute's figure for the busiest unit of the SM.
    sm_throughput_pct,
    -- memory_throughput_pct: Its figure for the busiest unit of the memory system.
    memory_throughput_pct,
    -- pct_of_roof: The greatest percentage of a roof in either roofline.
    greatest(pct_of_roof, fp64_pct, fp32_pct, tensor_pct) AS pct_of_roof,
    issue_pct, l1_pct, shared_pct, l2_pct, dram_pct, fp64_pct, fp32_pct, tensor_pct, older_tensor, integer_pct,
    special_pct,
    load_store_pct, atomic_pct,
    compute_pct, memory_pct,
    class,
    unit,
    -- at_roof: True if the arithmetic that it is for, or DRAM or L2, is 80% busy.
    coalesce(CASE unit
        WHEN 'tensor' THEN tensor_pct WHEN 'fp64' THEN fp64_pct WHEN 'fp32' THEN fp32_pct
        WHEN 'dram' THEN dram_pct WHEN 'l2' THEN l2_pct
    END >= 80, FALSE) AS at_roof,
    -- floor_pct: The load that would remain if no cause held it up: the greater of DRAM's and issue's.
    greatest(dram_pct, issue_pct) AS floor_pct,
    -- outlier_share: The share of its time by which some launches outlasted their twins twentyfold; AMD only.
    outlier_ns * to_pct / 100 AS outlier_share,
    -- dram_bytes: DRAM traffic.
    dram_bytes,
    -- library: The library that it belongs to; NULL for your own kernel.
    _derived.library_of(signature) AS library,
    -- stall: What its warps wait for most.
    stall,
    -- stall_pct: That reason's share of their time.
    stall_pct,
    -- stall_meaning: That reason in words.
    stall_meaning,
    -- sectors_per_request: Sectors per global load or store of a warp.
    _derived.ratio(requested_transactions, global_requests) AS sectors_per_request,
    -- ideal_sectors_per_request: The sectors that the same bytes would take if they were contiguous.
    CASE WHEN ideal_global_transactions >= 0 AND global_requests > 0
        THEN greatest(ideal_global_transactions / global_requests, 1) END AS ideal_sectors_per_request,
    -- ideal_dram_pct: What would remain of `dram_pct` if global accesses were contiguous.
    dram_pct * least(_derived.ratio(ideal_global_transactions, dram_transactions), 1) AS ideal_dram_pct,
    -- global_share: Transactions of global loads and stores, as a share of L1's.
    _derived.ratio(requested_transactions, l1_transactions) AS global_share,
    -- local_share: Local transactions, as a share of L1's.
    _derived.ratio(l1_local_transactions, l1_transactions) AS local_share,
    -- shared_share: Transactions of shared loads and stores, as a share of L1's.
    _derived.ratio(4 * shared_wavefronts, l1_transactions) AS shared_share,
    -- conflict_share: Shared-memory wavefronts that bank conflicts caused, as a share of all.
    CASE WHEN excess_wavefronts >= 0 AND shared_wavefronts > 0
        THEN least(excess_wavefronts / shared_wavefronts, 1) END AS conflict_share,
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
FROM bound;
