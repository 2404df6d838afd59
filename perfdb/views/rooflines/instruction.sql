-- The instruction roofline. Its counts are defined in `derive/nvidia/counts.sql`.
-- Needs: derive/helpers, views/rooflines/ceilings, views/sums

-- Ding and Williams's instruction roofline over the counts in `source`, whose `keys` are passed through.
CREATE MACRO _derived.instruction_model(source, keys) AS TABLE
WITH counts AS (
    SELECT
        sums.*,
        roofs.roof,
        roofs.nominal_roof,
        roofs.unmeasured,
        roofs.given,
        coalesce(sums.issued_instructions, sums.warp_instructions) AS issues
    FROM query_table(source) AS sums
    LEFT JOIN _derived.roofs ON sums.run = roofs.run AND sums.device IS NOT DISTINCT FROM roofs.device
    WHERE sums.profiled_launches > 0
),

percentages AS (
    SELECT
        *,
        100 / nullif(duration_ns, 0) AS to_pct,
        100 * coalesce(
            CASE WHEN NOT list_contains(given, 'issue')
                THEN _derived.ratio(issues / nominal_roof['issue'], at_boost_ns) END,
            _derived.ratio(issues / roof['issue'], duration_ns)
        ) AS pct_of_issue_roof,
        100 * coalesce(
            CASE WHEN NOT list_contains(given, 'l1')
                THEN _derived.ratio(l1_piped_transactions / nominal_roof['l1'], at_boost_ns) END,
            _derived.ratio(l1_piped_transactions / roof['l1'], duration_ns)
        ) AS pct_of_l1_roof,
        l2_transactions / roof['l2'] * to_pct AS pct_of_l2_roof,
        dram_transactions / roof['dram'] * to_pct AS pct_of_dram_roof
    FROM counts
),

loaded AS (
    SELECT *, [
        pct_of_issue_roof,
        coalesce(pct_of_l1_roof, l1_busy_ns * to_pct),
        coalesce(pct_of_l2_roof, l2_busy_ns * to_pct),
        coalesce(pct_of_dram_roof, dram_busy_ns * to_pct),
        CASE
            WHEN pct_of_l1_roof + pct_of_l2_roof + pct_of_dram_roof IS NULL
                AND memory_busy_ns > 1.1 * coalesce(greatest(l1_busy_ns, l2_busy_ns, dram_busy_ns), 0)
                AND memory_busy_ns * to_pct > 10
                    + coalesce(greatest(pct_of_l1_roof, pct_of_l2_roof, pct_of_dram_roof), 0)
                THEN memory_busy_ns * to_pct
        END
    ] AS loads
    FROM percentages
)

SELECT
    COLUMNS(lambda name: list_contains(keys, name)),
    -- warp_instructions: Thread instructions / 32, predicated-off threads included.
    warp_instructions,
    -- issued_instructions: Instructions issued, one per warp however many of its threads take part.
    issued_instructions,
    -- l1_transactions: The sum of the next four. A transaction is one 32-byte sector.
    l1_transactions,
    -- l1_global_transactions: Sectors of global loads and stores, asynchronous copies and TMA.
    l1_global_transactions,
    -- l1_local_transactions: Sectors of local loads and stores.
    l1_local_transactions,
    -- l1_shared_transactions: Wavefronts of shared loads, stores and tensor operands, already times 4.
    l1_shared_transactions,
    -- l1_other_transactions: Atomics, textures and surfaces, which Ding and Williams leave out.
    l1_other_transactions,
    -- l2_transactions: Sectors read and written, and twice those of atomics and reductions.
    l2_transactions,
    -- dram_transactions: Sectors read and written.
    dram_transactions,
    -- l1_intensity: `warp_instructions` per L1 transaction.
    _derived.ratio(warp_instructions, l1_transactions) AS l1_intensity,
    -- l2_intensity: `warp_instructions` per L2 transaction.
    _derived.ratio(warp_instructions, l2_transactions) AS l2_intensity,
    -- dram_intensity: `warp_instructions` per DRAM transaction.
    _derived.ratio(warp_instructions, dram_transactions) AS dram_intensity,
    -- gips: Billions of `warp_instructions` a second, by Nsight Compute's time.
    _derived.ratio(warp_instructions, duration_ns) AS gips,
    -- gips_calltree: The same by the call tree's time. NULL unless both are known to cover the same launches.
    _derived.ratio(warp_instructions, comparable_calltree_ns) AS gips_calltree,
    -- issued_gips: Billions of `issued_instructions` a second. The gap to `gips` is threads that sit out.
    _derived.ratio(issued_instructions, duration_ns) AS issued_gips,
    -- global_intensity: Global load and store instructions per global transaction, to set against the memory walls.
    _derived.ratio(global_instructions, requested_transactions) AS global_intensity,
    -- global_gips: Billions of global load and store instructions a second.
    _derived.ratio(global_instructions, duration_ns) AS global_gips,
    -- shared_intensity: Shared load and store instructions per wavefront: 1/n for an n-way bank conflict.
    _derived.ratio(shared_instructions, shared_wavefronts) AS shared_intensity,
    -- shared_gips: Billions of shared load and store instructions a second.
    _derived.ratio(shared_instructions, duration_ns) AS shared_gips,
    -- pct_of_issue_roof: Issue rate against its roof, at each launch's own clock.
    pct_of_issue_roof,
    -- pct_of_l1_roof: L1 traffic against its roof, likewise. TMA has a path of its own, and does not count.
    pct_of_l1_roof,
    -- pct_of_l2_roof: L2 traffic against its roof, which is that of data returned to the SMs.
    pct_of_l2_roof,
    -- pct_of_dram_roof: DRAM traffic against its roof.
    pct_of_dram_roof,
    -- pct_of_roof: The largest percentage of a roof. For a roof that is unknown, the report's own figure stands in.
    list_max(loads) AS pct_of_roof,
    -- bound_by: The roof that it comes closest to; `memory` if the report does not say which level.
    _derived.largest(['issue', 'l1', 'l2', 'dram', 'memory'], loads) AS bound_by,
    -- pct_of_roof_calltree: `pct_of_roof` by the call tree's time, against the roofs at boost clocks.
    100 * _derived.ratio(
        greatest(
            issues / nominal_roof['issue'],
            l1_piped_transactions / nominal_roof['l1'],
            l2_transactions / nominal_roof['l2'],
            dram_transactions / nominal_roof['dram']
        ),
        comparable_calltree_ns
    ) AS pct_of_roof_calltree,
    -- sm_throughput_pct: Nsight Compute's own figure for the busiest unit of the SM.
    100 * _derived.ratio(sm_busy_ns, duration_ns) AS sm_throughput_pct,
    -- memory_throughput_pct: Its figure for the busiest unit of the memory system.
    100 * _derived.ratio(memory_busy_ns, duration_ns) AS memory_throughput_pct,
    -- headroom_ns: Time saved if the largest of `pct_of_roof` and those two figures were 100.
    _derived.headroom(duration_ns, duration_ns / 100 * greatest(
        pct_of_roof, sm_throughput_pct, memory_throughput_pct, tensor_busy_ns * to_pct
    ))
        AS headroom_ns,
    -- substitutes: The columns that come from stand-in metrics. `full_warps`: `warp_instructions` is the issued count.
    list_filter([
        'duration_ns', 'warp_instructions', 'full_warps', 'issued_instructions',
        'l1_transactions', 'l2_transactions', 'dram_transactions'
    ], lambda name: list_contains(substitutes, name)) AS substitutes,
    -- nominal_roofs: The roofs whose clock the report did not measure.
    list_filter(unmeasured, lambda name: name IN ('issue', 'l1', 'l2', 'dram')) AS nominal_roofs
FROM loaded;

-- One row per profiled kernel and path: its place on the instruction roofline.
-- Other columns: _derived.instruction_model, kernels
CREATE VIEW instruction_roofline AS
SELECT * FROM _derived.instruction_model('_derived.kernel_sums', _derived.kernel_columns());

-- One row per launch: its place on the instruction roofline. A call tree does not time single launches.
-- Other columns: _derived.instruction_model, launches, calltree
CREATE VIEW launch_instruction_roofline AS
SELECT
    -- launches: Always 1.
    *
FROM _derived.instruction_model(
    '_derived.launch_sums',
    ['run', 'launch_id', 'ordinal', 'path', 'region', 'kernel', 'signature', 'launches', 'duration_ns', 'device']
);

-- One row per region: the instruction roofline of the profiled kernels at or below it, with ratios from sums.
-- Other columns: _derived.instruction_model, regions
CREATE VIEW region_instruction_roofline AS
SELECT
    -- launches: The profiled launches at or below it.
    -- duration_ns: Their GPU time as Nsight Compute measured it.
    -- calltree_gpu_time_s: The call tree's time for the kernels that were profiled, over all their launches.
    -- device: The GPU's model; NULL if unknown, or if the launches ran on several.
    *
FROM _derived.instruction_model('_derived.region_sums', _derived.region_columns());
