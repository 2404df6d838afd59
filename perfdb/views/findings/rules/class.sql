-- What binds a kernel. Its share is all the time above the busiest unit's peak.

CREATE MACRO _derived.rule_class(signals) AS TABLE
SELECT
    *,
    coalesce(class, 'undetermined') AS finding,
    concat_ws(
        ', ',
        CASE WHEN unit IS NOT NULL THEN 'bound by ' || unit END,
        CASE WHEN unit = 'dram' THEN format('{:,.1f} MB a launch', dram_bytes / launches / 1e6) END,
        CASE
            WHEN sm_throughput_pct IS NOT NULL THEN format('SM {:.0f}%', sm_throughput_pct)
            ELSE format('SM at least {:.0f}%', compute_pct)
        END,
        format('memory {}{:.0f}%',
            CASE WHEN class IS NULL AND memory_throughput_pct IS NULL THEN 'at least ' ELSE '' END, memory_pct),
        CASE WHEN class = 'latency_bound' THEN format('{:.0f}% of warp time in the stall {}', stall_pct, stall) END,
        CASE WHEN outlier_share > 0.5 THEN format('{:.0f}% of its time is in launches far slower than their twins',
            100 * outlier_share) END,
        CASE WHEN class IS NULL AND sm_throughput_pct IS NULL THEN 'arithmetic and tensor pipes not all measured' END
    ) AS evidence,
    CASE
        WHEN outlier_share > 0.5
            THEN 'A first use of memory or code is the likely cost, not the kernel: prefetch the data, or warm up.'
        WHEN class IS NULL AND sm_throughput_pct IS NOT NULL
            THEN 'Collect the metrics of every memory level: without them, it may only look idle.'
        WHEN class IS NULL
            THEN 'Collect the throughput and tensor metrics: without them, matrix products only look idle.'
        WHEN unit = 'dram' THEN 'Move fewer bytes: fuse kernels, reuse data in cache, or use narrower types.'
        WHEN older_tensor THEN 'It uses mma.sync, which reaches two thirds of the peak at best: use wgmma or newer.'
        WHEN unit = 'l2' THEN 'Keep reused data in registers or shared memory, so that less of it comes from L2.'
        WHEN class = 'memory_bound' THEN 'Make fewer and wider accesses, and keep reused values in registers.'
        WHEN unit = 'tensor' THEN 'Overlap the other work with the multiplications, or use a narrower type.'
        WHEN class = 'compute_bound' THEN 'Execute fewer instructions on that unit, or move work to an idle one.'
        WHEN duration_ns / launches < 5000 THEN 'Its launches are too short to load the GPU: fuse or batch them.'
        WHEN stall_meaning IS NOT NULL THEN 'No unit is busy; ' || stall_meaning || '.'
        ELSE 'No unit is busy: give each thread more independent work, or run more warps at once.'
    END AS advice,
    CASE WHEN class IS NOT NULL THEN 1 - least(greatest(compute_pct, memory_pct), 100) / 100 END AS share
FROM query_table(signals);
