-- The neutral counts: each from its own counters, else from a substitute. `inputs.sql` names the counters.
-- Needs: derive/helpers, derive/nvidia/launches, derive/nvidia/tensor
-- Fills: derive/counts/tables
-- When: nvidia

CREATE TEMP TABLE counted AS
SELECT
    *,
    global_ld + global_st AS counted_global,
    local_ld + local_st AS counted_local,
    shared_ld + shared_st AS counted_shared,
    coalesce(tma_ld, 0) + coalesce(tma_st, 0) + coalesce(tma_red, 0) AS tma,
    -- All that passes the tag stage, less loads and stores: atomics, textures, surfaces and other SMs' shared memory.
    greatest(coalesce(
        coalesce(l1_bytes / 32, CASE WHEN l1_atom IS NULL THEN l1_sectors END) - counted_global - counted_local,
        l1_atom + l1_red + coalesce(l1_texture, 0)
    ), 0) AS other_sectors,
    greatest(coalesce(shared_gmma, CASE WHEN gmma_instructions > 0 THEN
        shared_all - counted_shared - coalesce(shared_atom, 0)
    END), 0) AS operand_wavefronts,
    -- Without their own counter, asynchronous copies show as requests that no load instruction made.
    coalesce(async_copies, CASE WHEN requests_ld > 1.05 * global_loads THEN requests_ld - global_loads ELSE 0 END)
        AS copies,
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
    -- Shared memory was filled, and L2 served far more than L1 asked for: by TMA, which was not counted.
    coalesce(capability >= 9 AND tma_ld IS NULL AND counted_shared > 0
        AND l2_count > 1e5 + 10 * (counted_global + counted_local + other_sectors), FALSE)
        AS hides_tma,
    global_st * used_bytes_st / 32 + CASE
        WHEN copies = 0 THEN global_ld * used_bytes_ld / 32
        WHEN async_sectors + used_bytes_async IS NOT NULL
            THEN ((global_ld - async_sectors) * used_bytes_ld + async_sectors * used_bytes_async) / 32
        WHEN source_global IS NULL THEN least(global_ld, 16 * requests_ld)  -- a lane moves 16 bytes at most
    END AS ideal_by_width,
    coalesce(ideal_by_width,
        coalesce(counted_global, source_global) * _derived.ratio(source_global_ideal, source_global))
        AS ideal_global,
    -- A strided asynchronous copy has conflicts too, but they are not its cause.
    conflicts_ld + conflicts_st + CASE WHEN counted_global < 1.2 * ideal_global THEN coalesce(conflicts_async, 0)
        ELSE 0 END
        AS conflicts,
    coalesce(l1_bytes, l2_bytes, counted_global + l2_sectors) IS NULL
    AND coalesce(l1_returns_per_s, l2_returns_per_s) IS NOT NULL AS uses_returns,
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
    CASE WHEN NOT hides_tma THEN coalesce(counted_global, source_global) + tma END AS l1_global_transactions,
    coalesce(counted_local, source_local) AS l1_local_transactions,
    4 * coalesce(counted_shared + operand_wavefronts, source_shared) AS l1_shared_transactions,
    CASE WHEN l1_local_transactions IS NOT NULL
        THEN other_sectors + 4 * coalesce(shared_atom, 0) END AS l1_other_transactions,
    l1_global_transactions + l1_local_transactions + l1_shared_transactions + l1_other_transactions AS l1_transactions,
    l1_transactions - tma AS l1_piped_transactions,
    coalesce(counted_global, source_global) AS requested_transactions,
    coalesce(counted_shared, source_shared) AS shared_wavefronts,
    l2_count AS l2_transactions,
    dram_count AS dram_transactions,
    global_loads + global_stores + copies AS global_instructions,
    shared_loads + shared_stores + coalesce(matrix_loads, 0) + coalesce(matrix_stores, 0) AS shared_instructions,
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
        CASE WHEN uses_returns THEN 'returned_bytes' END
    ], lambda name: name IS NOT NULL) AS substitutes,
    CASE
        WHEN uses_returns THEN 128 * l1_returns_per_s * time_ns / 1e9
        WHEN NOT hides_tma
            THEN coalesce(l1_bytes + 32 * tma, 32 * (l1_global_transactions + l1_local_transactions + other_sectors))
    END AS l1_bytes,
    CASE
        WHEN uses_returns
            THEN coalesce(coalesce(32 * l2_returns_per_s, l2_returned_bytes_per_s) * time_ns / 1e9, 32 * l2_count)
        ELSE coalesce(l2_bytes, 32 * l2_count)
    END AS l2_bytes,
    coalesce(dram_bytes, 32 * dram_count) AS dram_bytes,

    requests_ld + requests_st AS global_requests,
    ideal_global AS ideal_global_transactions,
    -- The hardware's count has arbitration in it, and the source's has atomics: only what both see is a conflict.
    least(conflicts, source_shared - source_shared_ideal) AS excess_wavefronts,
    1e9 * cycles / boost_hz AS at_boost_ns,
    time_ns * (launch_id IN (SELECT tensor_work.launch_id FROM tensor_work WHERE is_older))::INTEGER AS older_tensor_ns,
    coalesce(l2_atom + l2_red, l1_atom + l1_red) AS atomic_transactions,
    time_ns / 100 * sm_pct AS sm_busy_ns,
    time_ns / 100 * memory_pct AS memory_busy_ns,
    time_ns / 100 * coalesce(l1_pct, l1_active_pct * least(_derived.ratio(sm_active_cycles, sm_cycles), 1))
        AS l1_busy_ns,
    time_ns / 100 * l2_pct AS l2_busy_ns,
    time_ns / 100 * dram_pct AS dram_busy_ns,
    time_ns / 100 * fp64_pct AS fp64_busy_ns,
    time_ns / 100 * fp32_pct AS fp32_busy_ns,
    time_ns / 100 * coalesce(ada_tensor_pct, tensor_pct) AS tensor_busy_ns,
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
WITH vector_work AS (
    SELECT launch_id, sm_hz, unnest(['fp64', 'fp32', 'fp16']) AS precision, unnest([
        coalesce(dadd + dmul + 2 * dfma, (dadd_per_cycle + dmul_per_cycle + 2 * dfma_per_cycle) * cycles),
        coalesce(fadd + fmul + 2 * ffma, (fadd_per_cycle + fmul_per_cycle + 2 * ffma_per_cycle) * cycles)
        + 2 * coalesce(fadd2 + fmul2 + 2 * ffma2, (fadd2_per_cycle + fmul2_per_cycle + 2 * ffma2_per_cycle) * cycles,
            0),
        CASE
            -- The compiler loads constants with HFMA2. A few of those, with no other half arithmetic, are not work.
            WHEN half_adds = 0 AND half_fmas <= greatest(2.02 * grid_size * block_size, 0.02 * 32 * full_warps) THEN 0
            ELSE 2 * half_adds + 4 * half_fmas
        END
    ]) AS flops, unnest([
        2 * coalesce(dfma_peak, sm_count * fp64_fmas),
        2 * coalesce(ffma_peak, sm_count * fp32_fmas),
        4 * coalesce(hfma_peak, sm_count * fp16_fmas)
    ]) AS peak
    FROM counted
)

SELECT launch_id, precision, flops, 1e9 * _derived.ratio(flops, peak * sm_hz) FROM vector_work
UNION ALL
SELECT launch_id, precision, flops, CASE WHEN flops = 0 THEN 0 ELSE 1e9 * _derived.ratio(least_cycles, sm_hz) END
FROM tensor_work
INNER JOIN counted USING (launch_id)
UNION ALL
-- Before it counted operations, Nsight Compute took 512 FLOPs an instruction, which is right for Volta only.
SELECT
    launch_id, 'tensor_fp16', 512 * coalesce(tensor_instructions, tensor_instructions_per_cycle * cycles) AS flops,
    1e9 * _derived.ratio(flops, 1024 * sm_count * sm_hz)
FROM counted
ANTI JOIN tensor_work USING (launch_id)
WHERE capability IN (7.0, 7.2) AND flops IS NOT NULL;

CREATE TEMP TABLE stall_ratios AS
SELECT file_id, ordinal, regexp_extract(input, 'stalled_(\w+)_per_issue', 1) AS reason, value
FROM sliced_inputs
WHERE input LIKE 'smsp__average_warps_issue_stalled_%';

INSERT INTO launch_stalls
SELECT launch_id, reason, value * coalesce(issues, time_ns), CASE reason
    WHEN 'long_scoreboard' THEN 'waiting for global memory: prefetch, or load more before the first use'
    WHEN 'short_scoreboard' THEN 'waiting for shared memory or special functions: use fewer, or interleave other work'
    WHEN 'barrier' THEN 'waiting at barriers: balance the warps of a block, or synchronise less often'
    WHEN 'lg_throttle' THEN 'the queue of global accesses is full: make them fewer and wider'
    WHEN 'mio_throttle' THEN 'the queue for shared memory and special functions is full: make fewer, wider accesses'
    WHEN 'math_pipe_throttle' THEN 'one arithmetic pipe is oversubscribed: mix in other work'
    WHEN 'wait' THEN 'waiting for earlier results: give each thread independent work'
    WHEN 'no_instruction' THEN 'waiting for instructions: unroll less, or branch less'
    WHEN 'membar' THEN 'waiting at memory fences: use fewer, or a narrower scope'
    WHEN 'gmma' THEN 'waiting for tensor instructions: keep more of them in flight'
END
FROM stall_ratios
INNER JOIN counted USING (file_id, ordinal)
WHERE value > 0;

-- In the order in which `metrics.sql` names them.
INSERT INTO _derived.launch_weights
SELECT run, launch_id, [
    sm_cycles, sm_active_cycles, smsp_active_cycles, l1_active_cycles, l2_active_cycles, issues, global_ld, global_st,
    coalesce(l1_sectors, counted_global + counted_local), l2_count
]
FROM counted;
