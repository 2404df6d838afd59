-- One row per launch, with the counts that the models need: each from its own counters, else from a substitute.
-- Every column from `duration_ns` on adds up over launches; percentages are kept as time (`_ns`) so that they do.
WITH counted AS (
    SELECT
        *,
        coalesce(duration_ns, 1e9 * _derived.ratio(sm_cycles, sm_hz)) AS time_ns,
        sm_hz * time_ns / 1e9 AS cycles,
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
    FROM measured
)

SELECT
    run,
    _derived.launch_id(file_id, ordinal) AS launch_id,
    file_id,
    ordinal,
    kind,
    rank,
    process_id,
    thread_id,
    stream,
    device,
    path_id,
    nvtx_path,
    path,
    name_id,
    hash(path, name_id) AS place_id,  -- stands for both where many rows are grouped
    match,
    is_average,
    grid_size,
    block_size,
    -- The denominators of means, in the order that `metric_rules` gives. Floats do for weights, at half the size.
    [
        sm_cycles, sm_active_cycles, smsp_active_cycles, l1_active_cycles, l2_active_cycles,
        issues, global_ld, global_st, coalesce(l1_sectors, counted_global + counted_local), l2_count
    ]::FLOAT[] AS weights,
    time_ns AS duration_ns,

    -- Instruction roofline
    coalesce(threads / 32, source_threads / 32, issues * threads_per_issue / 32, working_threads / 32, issues)
        AS warp_instructions,
    issues AS issued_instructions,
    working_threads / 32 AS active_instructions,
    coalesce(counted_global, source_global) AS l1_global_transactions,
    coalesce(counted_local, source_local) AS l1_local_transactions,
    coalesce(counted_shared, source_shared) AS shared_wavefronts,
    l1_global_transactions + l1_local_transactions + 4 * shared_wavefronts AS l1_transactions,
    l2_count AS l2_transactions,
    dram_count AS dram_transactions,
    global_loads + global_stores AS global_instructions,
    shared_loads + shared_stores AS shared_instructions,

    -- 1 where a substitute stands in
    (duration_ns IS NULL AND time_ns IS NOT NULL)::DOUBLE AS substituted_duration,
    (threads IS NULL AND warp_instructions IS NOT NULL)::DOUBLE AS substituted_threads,
    (coalesce(threads, source_threads, working_threads, threads_per_issue) IS NULL AND issues IS NOT NULL)::DOUBLE
        AS substituted_full_warps,
    (issued IS NULL AND issues IS NOT NULL)::DOUBLE AS substituted_issues,
    (counted_global + counted_local + counted_shared IS NULL AND l1_transactions IS NOT NULL)::DOUBLE AS substituted_l1,
    (counted_l2 IS NULL AND l2_count IS NOT NULL)::DOUBLE AS substituted_l2,
    (counted_dram IS NULL AND dram_count IS NOT NULL)::DOUBLE AS substituted_dram,
    (coalesce(l1_bytes, l2_bytes) IS NULL AND coalesce(l1_returns_per_s, l2_returns_per_s) IS NOT NULL)::DOUBLE
        AS substituted_returns,

    -- FLOP roofline
    coalesce(dadd + dmul + 2 * dfma, (dadd_per_cycle + dmul_per_cycle + 2 * dfma_per_cycle) * cycles) AS fp64_flops,
    coalesce(fadd + fmul + 2 * ffma, (fadd_per_cycle + fmul_per_cycle + 2 * ffma_per_cycle) * cycles)
    + 2 * coalesce(fadd2 + fmul2 + 2 * ffma2, (fadd2_per_cycle + fmul2_per_cycle + 2 * ffma2_per_cycle) * cycles, 0)
        AS fp32_flops,
    CASE
        -- The compiler loads constants with HFMA2. A few of those, with no other half arithmetic, are not work.
        WHEN half_adds = 0 AND half_fmas <= greatest(2.02 * grid_size * block_size, 0.02 * 32 * warp_instructions)
            THEN 0
        ELSE 2 * half_adds + 4 * half_fmas
    END AS fp16_flops,
    -- Before it counted operations, Nsight Compute took 512 FLOPs an instruction, which is right for Volta only.
    CASE
        WHEN tensor_peaks IS NULL AND capability = 7.0
            THEN 512 * coalesce(tensor_instructions, tensor_instructions_per_cycle * cycles)
        ELSE tensor_fp16_flops
    END AS tensor_fp16_flops,
    COLUMNS('^tensor_(fp64|tf32|bf16|fp8|fp4)_flops$'),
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

    -- Diagnosis
    requests_ld + requests_st AS global_requests,
    coalesce(
        l1_global_transactions * _derived.ratio(source_global_ideal, source_global),
        (global_ld * used_bytes_ld + global_st * used_bytes_st) / 32
    ) AS ideal_global_transactions,
    coalesce(source_shared - source_shared_ideal, conflicts_ld + conflicts_st) AS bank_conflicts,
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
    (register_blocks < least(warp_blocks, most_blocks) AND register_blocks <= shared_blocks)::DOUBLE
        AS register_limited,
    (shared_blocks < least(warp_blocks, most_blocks, register_blocks))::DOUBLE AS shared_limited
FROM counted
ORDER BY launch_id
