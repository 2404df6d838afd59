-- The FLOP roofline.
-- Needs: derive/counts/kernels, derive/cpu_loops, derive/helpers, views/rooflines/ceilings, views/sums

-- The hierarchical FLOP roofline over the counts in `source` and the CPU loops. `keys` are passed through.
CREATE MACRO _derived.flop_model(source, keys) AS TABLE
WITH sums AS (
    SELECT * FROM query_table(source) UNION ALL BY NAME SELECT * FROM _derived.loop_sums
),

by_precision AS (
    SELECT
        sums.* EXCLUDE (flops),
        sums.flops AS parts,
        roofs.roof,
        roofs.nominal_roof,
        roofs.given,
        unnest(list_distinct(list_transform(sums.flops, lambda part: part.precision))) AS precision
    FROM sums
    LEFT JOIN _derived.roofs ON sums.run = roofs.run AND sums.device IS NOT DISTINCT FROM roofs.device
),

-- The time that each roof alone would allow.
limited AS (
    SELECT
        *,
        _derived.flops_in(parts, precision, coalesce(profiled_launches, 0)) AS flops,
        coalesce(
            CASE WHEN list_contains(given, precision) IS NOT TRUE THEN _derived.least_ns_in(parts, precision) END,
            flops / roof[precision]
        ) AS own_ns,
        -- Where a roof or a count is unknown, the report's own figure for that unit stands in.
        CASE WHEN NOT contains(parts::VARCHAR, 'tensor_') AND tensor_busy_ns > 0.1 * duration_ns THEN tensor_busy_ns END
            AS uncounted_ns,
        greatest(coalesce(own_ns, sm_busy_ns), uncounted_ns) AS compute_ns,
        coalesce((l1_bytes - 32 * coalesce(l1_transactions - l1_piped_transactions, 0)) / roof['l1_bandwidth'],
            l1_busy_ns) AS l1_ns,
        coalesce(l2_bytes / roof['l2_bandwidth'], l2_busy_ns) AS l2_ns,
        l3_bytes / roof['l3_bandwidth'] AS l3_ns,
        coalesce(dram_bytes / roof['dram_bandwidth'], dram_busy_ns) AS dram_ns,
        CASE WHEN compute_ns IS NOT NULL OR greatest(l1_ns, l2_ns, l3_ns, dram_ns) > 0.8 * duration_ns OR device = 'CPU'
            THEN greatest(compute_ns, l1_ns, l2_ns, l3_ns, dram_ns) END AS least_ns
    FROM by_precision
    WHERE flops > 0
)

SELECT
    COLUMNS(lambda name: list_contains(keys, name)),
    -- precision: `fp64`, `fp32`, `fp16`, `tensor_` and the operands' type, or `mixed` where Advisor does not say.
    precision,
    -- flops: Operations in that precision; a fused multiply-add is two.
    flops,
    -- is_incidental: True if they are under 2% of its FLOPs and under half their peak. Charts leave those out.
    flops < 0.02 * list_sum(list_transform(parts, lambda part: part.flops))
    AND coalesce(own_ns < 0.5 * duration_ns, TRUE) AS is_incidental,
    -- gflops: Billions of them a second, by `duration_ns`.
    _derived.ratio(flops, duration_ns) AS gflops,
    -- gflops_calltree: The same by the call tree's time. NULL unless both are known to cover the same launches.
    _derived.ratio(flops, comparable_calltree_ns) AS gflops_calltree,
    -- l1_bytes: L1 traffic; on a GPU, without shared memory.
    l1_bytes,
    -- l2_bytes: L2 traffic.
    l2_bytes,
    -- l3_bytes: L3 traffic, on a CPU.
    l3_bytes,
    -- dram_bytes: DRAM traffic.
    dram_bytes,
    -- l1_intensity: `flops` per byte of L1 traffic.
    _derived.ratio(flops, l1_bytes) AS l1_intensity,
    -- l2_intensity: `flops` per byte of L2 traffic.
    _derived.ratio(flops, l2_bytes) AS l2_intensity,
    -- l3_intensity: `flops` per byte of L3 traffic.
    _derived.ratio(flops, l3_bytes) AS l3_intensity,
    -- dram_intensity: `flops` per byte of DRAM traffic.
    _derived.ratio(flops, dram_bytes) AS dram_intensity,
    -- attainable_gflops: The least of its projections onto the known roofs.
    _derived.ratio(flops, least_ns) AS attainable_gflops,
    -- bound_by: The roof that gives `attainable_gflops`: `compute`, `l1`, `l2`, `l3` or `dram`.
    CASE WHEN least_ns IS NOT NULL
        THEN _derived.largest(['compute', 'l1', 'l2', 'l3', 'dram'], [compute_ns, l1_ns, l2_ns, l3_ns, dram_ns]) END
        AS bound_by,
    -- pct_of_roof: `gflops` against `attainable_gflops`.
    100 * _derived.ratio(least_ns, duration_ns) AS pct_of_roof,
    -- pct_of_roof_calltree: The same by the call tree's time, against the roofs at boost clocks.
    100 * _derived.ratio(
        greatest(
            flops / nominal_roof[precision],
            l1_bytes / nominal_roof['l1_bandwidth'],
            l2_bytes / nominal_roof['l2_bandwidth'],
            dram_bytes / nominal_roof['dram_bandwidth']
        ),
        comparable_calltree_ns
    ) AS pct_of_roof_calltree,
    -- pct_of_compute_roof: `gflops` against the peak of the path that ran them, at each launch's own clock.
    100 * _derived.ratio(own_ns, duration_ns) AS pct_of_compute_roof,
    -- headroom_ns: Time saved at that roof, or once Nsight Compute's SM or memory throughput reached 100%.
    CASE WHEN uncounted_ns IS NULL
        THEN _derived.headroom(duration_ns, greatest(least_ns, sm_busy_ns, memory_busy_ns, tensor_busy_ns)) END
        AS headroom_ns,
    -- cache_traffic: What L1 and L2 bytes count: `requested` (loads and stores), or `returned` as in NCU's own chart.
    CASE WHEN list_contains(substitutes, 'returned_bytes') THEN 'returned' ELSE 'requested' END AS cache_traffic,
    -- substitutes: Why `flops` is not exact on AMD: `mean_lanes`, `full_warps` or `packed_once`. See docs/amd.md.
    list_filter([
        CASE WHEN list_contains(substitutes, 'packed_' || precision) THEN 'packed_once' END,
        CASE WHEN list_contains(substitutes, 'mean_lanes') THEN 'mean_lanes' END,
        CASE WHEN list_contains(substitutes, 'unmasked') THEN 'full_warps' END
    ], lambda name: name IS NOT NULL AND NOT precision ^@ 'tensor') AS substitutes
FROM limited;

-- One row per profiled kernel and path, or CPU loop, and precision that it computes in.
-- Other columns: _derived.flop_model, kernels
CREATE VIEW flop_roofline AS
SELECT * FROM _derived.flop_model('_derived.kernel_sums', _derived.kernel_columns());

-- One row per region and precision: the FLOP roofline of the profiled kernels at or below it, with ratios from sums.
-- Other columns: _derived.flop_model, region_instruction_roofline
CREATE VIEW region_flop_roofline AS
SELECT * FROM _derived.flop_model('_derived.region_sums', _derived.region_columns());
