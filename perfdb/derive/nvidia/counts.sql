-- The neutral counts: each from its own counters, else from a substitute. `inputs.sql` names the counters.
-- Needs: derive/helpers, derive/nvidia/launches
-- Fills: derive/counts/tables
-- When: nvidia

CREATE TEMP TABLE counted AS
SELECT
    *,
    global_ld + global_st AS counted_global,
    local_ld + local_st AS counted_local,
    shared_ld + shared_st AS counted_shared,
    l2_read + l2_write + 2 * (l2_atom + l2_red) AS counted_l2,
    coalesce(dram_read + dram_write, dram_sectors, dram_bytes / 32, (dram_bytes_read + dram_bytes_write) / 32)
        AS counted_dram,
    issued_pct / 100 * sm_count * issue_width * cycles AS estimated_issues,
    -- A printed percentage can round to fewer issues than the threads need, and waves to a whole number.
    coalesce(issued, CASE WHEN estimated_issues >= 0 THEN greatest(estimated_issues, threads / 32) END) AS issues,
    _derived.ratio(grid_size, sm_count * least(register_blocks, shared_blocks, warp_blocks, most_blocks)) AS fills,
    CASE WHEN abs(fills - waves) <= 0.005 THEN fills ELSE waves END AS exact_waves,
    coalesce(active_threads, issues * active_threads_per_issue) AS working_threads,
    coalesce(threads, source_threads, issues * threads_per_issue, working_threads, 32 * issues) / 32 AS full_warps,
    coalesce(
        counted_l2,
        l2_sectors,
        l2_bytes / 32,
        l2_sectors_pct / 100 * coalesce(l2_slice_peak, l2_lookup_sectors)
        * coalesce(l2_cycles, l2_slices * l2_hz * time_ns / 1e9, l2_slices * cycles)
    ) AS l2_count,
    coalesce(
        counted_dram,
        dram_bytes_per_s * time_ns / 32e9,
        coalesce(dram_active_pct, dram_pct) / 100 * time_ns / 32e9
        * coalesce(coalesce(dram_peak, dram_bytes_per_cycle) * dram_hz, nominal_dram_bytes_per_s)
    ) AS dram_count,
    coalesce(hadd + hmul, (hadd_per_cycle + hmul_per_cycle) * cycles) AS half_adds,
    coalesce(hfma, hfma_per_cycle * cycles) AS half_fmas
FROM launch_inputs;

INSERT INTO _derived.launch_counts BY NAME
SELECT
    run,
    launch_id,
    device,
    time_ns AS duration_ns,
    full_warps AS warp_instructions,
    issues AS issued_instructions,
    working_threads / 32 AS active_instructions,
    coalesce(counted_global, source_global) AS l1_global_transactions,
    coalesce(counted_local, source_local) AS l1_local_transactions,
    coalesce(counted_shared, source_shared) AS shared_wavefronts,
    4 * shared_wavefronts AS l1_shared_transactions,
    l1_global_transactions + l1_local_transactions + l1_shared_transactions AS l1_transactions,
    l2_count AS l2_transactions,
    dram_count AS dram_transactions,
    global_loads + global_stores AS global_instructions,
    shared_loads + shared_stores AS shared_instructions,
    list_filter([
        CASE WHEN duration_ns IS NULL AND time_ns IS NOT NULL THEN 'duration_ns' END,
        CASE WHEN threads IS NULL AND full_warps IS NOT NULL THEN 'warp_instructions' END,
        CASE WHEN coalesce(threads, source_threads, working_threads, threads_per_issue) IS NULL AND issues IS NOT NULL
            THEN 'full_warps' END,
        CASE WHEN issued IS NULL AND issues IS NOT NULL THEN 'issued_instructions' END,
        CASE WHEN counted_global + counted_local + counted_shared IS NULL AND l1_transactions IS NOT NULL
            THEN 'l1_transactions' END,
        CASE WHEN counted_l2 IS NULL AND l2_count IS NOT NULL THEN 'l2_transactions' END,
        CASE WHEN counted_dram IS NULL AND dram_count IS NOT NULL THEN 'dram_transactions' END,
        CASE WHEN coalesce(l1_bytes, l2_bytes) IS NULL AND coalesce(l1_returns_per_s, l2_returns_per_s) IS NOT NULL
            THEN 'returned_bytes' END
    ], lambda name: name IS NOT NULL) AS substitutes,
    coalesce(
        l1_bytes,
        128 * l1_returns_per_s * time_ns / 1e9,
        32 * (l1_global_transactions + l1_local_transactions)
    ) AS l1_bytes,
    coalesce(
        l2_bytes,
        32 * l2_returns_per_s * time_ns / 1e9,
        CASE WHEN l1_returns_per_s IS NOT NULL THEN l2_returned_bytes_per_s * time_ns / 1e9 END,
        32 * l2_count
    ) AS l2_bytes,
    coalesce(dram_bytes, 32 * dram_count) AS dram_bytes,

    requests_ld + requests_st AS global_requests,
    coalesce(
        l1_global_transactions * _derived.ratio(source_global_ideal, source_global),
        (global_ld * used_bytes_ld + global_st * used_bytes_st) / 32
    ) AS ideal_global_transactions,
    coalesce(source_shared - source_shared_ideal, conflicts_ld + conflicts_st) AS excess_wavefronts,
    coalesce(l2_atom + l2_red, l1_atom + l1_red) AS atomic_transactions,
    time_ns / 100 * sm_pct AS sm_busy_ns,
    time_ns / 100 * memory_pct AS memory_busy_ns,
    time_ns / 100 * coalesce(l1_pct, l1_active_pct * least(_derived.ratio(sm_active_cycles, sm_cycles), 1))
        AS l1_busy_ns,
    time_ns / 100 * l2_pct AS l2_busy_ns,
    time_ns / 100 * dram_pct AS dram_busy_ns,
    time_ns / 100 * fp64_pct AS fp64_busy_ns,
    time_ns / 100 * fp32_pct AS fp32_busy_ns,
    time_ns / 100 * tensor_pct AS tensor_busy_ns,
    time_ns / 100 * integer_pct AS integer_busy_ns,
    time_ns / 100 * special_pct AS special_busy_ns,
    time_ns / 100 * load_store_pct AS load_store_busy_ns,
    time_ns / 100 * hottest_atomic_pct AS atomic_busy_ns,
    time_ns / 100 * occupancy_pct AS occupied_ns,
    time_ns / 100 * occupancy_limit_pct AS occupiable_ns,
    CASE WHEN kind = 'kernel' THEN time_ns * grid_size END AS grid_size_ns,
    CASE WHEN kind = 'kernel' THEN time_ns * exact_waves END AS waves_ns,
    -- The time that SMs stand empty, were every wave of blocks as long as the others.
    CASE
        WHEN exact_waves > 1 AND exact_waves < 5 THEN time_ns * (1 - exact_waves / ceil(exact_waves))
        WHEN exact_waves >= 0 THEN 0
    END AS tail_ns,
    time_ns * (register_blocks < least(warp_blocks, most_blocks) AND register_blocks <= shared_blocks)::INTEGER
        AS register_limited_ns,
    time_ns * (shared_blocks < least(warp_blocks, most_blocks, register_blocks))::INTEGER AS shared_limited_ns
FROM counted
ORDER BY launch_id;

INSERT INTO launch_flops
SELECT launch_id, unnest(['fp64', 'fp32', 'fp16']), unnest([
    coalesce(dadd + dmul + 2 * dfma, (dadd_per_cycle + dmul_per_cycle + 2 * dfma_per_cycle) * cycles),
    coalesce(fadd + fmul + 2 * ffma, (fadd_per_cycle + fmul_per_cycle + 2 * ffma_per_cycle) * cycles)
    + 2 * coalesce(fadd2 + fmul2 + 2 * ffma2, (fadd2_per_cycle + fmul2_per_cycle + 2 * ffma2_per_cycle) * cycles, 0),
    CASE
        -- The compiler loads constants with HFMA2. A few of those, with no other half arithmetic, are not work.
        WHEN half_adds = 0 AND half_fmas <= greatest(2.02 * grid_size * block_size, 0.02 * 32 * full_warps) THEN 0
        ELSE 2 * half_adds + 4 * half_fmas
    END
])
FROM counted
UNION ALL
SELECT _derived.launch_id(file_id, ordinal), precision, flops FROM tensor_inputs WHERE flops IS NOT NULL
UNION ALL
-- Before it counted operations, Nsight Compute took 512 FLOPs an instruction, which is right for Volta only.
SELECT launch_id, 'tensor_fp16', 512 * coalesce(tensor_instructions, tensor_instructions_per_cycle * cycles) AS flops
FROM counted
ANTI JOIN tensor_inputs USING (file_id, ordinal)
WHERE capability = 7.0 AND flops IS NOT NULL;

INSERT INTO _derived.launch_weights
UNPIVOT (
    SELECT
        run, launch_id, sm_cycles AS elapsed, sm_active_cycles AS sm, smsp_active_cycles AS smsp,
        l1_active_cycles AS l1tex, l2_active_cycles AS lts, issues, global_ld, global_st,
        coalesce(l1_sectors, counted_global + counted_local) AS l1_sectors, l2_count AS l2_sectors
    FROM counted
)
ON * EXCLUDE (run, launch_id);
