-- Nsight Compute's metrics, as its naming scheme defines them.
-- Fills: derive/counts/tables
-- When: nvidia

-- One row per metric: its unit, which reports do not store, and how launches merge.
-- Only the last suffix says how; the first is a roll-up over hardware units.
INSERT INTO _derived.metric_rules
WITH parts AS (
    SELECT
        metric_id,
        metric,
        printed_unit,
        regexp_extract(metric, '([a-z0-9]+__\w+)', 1) AS counter,
        regexp_extract(metric, '\.(\w+)$', 1) AS suffix,
        regexp_extract(counter, '^[a-z0-9]+', 0) AS hardware_unit,
        CASE
            WHEN regexp_matches(metric, '^(breakdown|group):|_per_opcode|^(device|numa|nvlink)__') THEN NULL
            WHEN regexp_matches(metric, '(^|[._])pct(_|$)') THEN '%'
            WHEN metric LIKE '%time_duration%' THEN 'ns'
            WHEN metric LIKE '%bytes_per_sector%' THEN 'byte/sector'
            WHEN regexp_matches(metric, 'average_warps_issue_stalled.*ratio') THEN 'inst'
            WHEN regexp_matches(metric, 'average_warp.*_per_inst_') THEN 'cycle'
            WHEN metric LIKE '%branch_targets%' THEN 'branches'
            WHEN regexp_matches(metric, 'wavefronts|bank_conflicts|_per_inst_|issue_active|issue_inst0') THEN NULL
            WHEN metric LIKE 'launch__shared_mem_per_block%' THEN 'byte/block'
            WHEN metric LIKE 'launch__registers_%' THEN 'register/thread'
            WHEN regexp_matches(metric, '^launch__(occupancy_limit|block_dim)_') THEN 'block'
            WHEN regexp_matches(metric, '^launch__(shared_mem_config|persisting_l2_cache)_size') THEN 'byte'
            WHEN metric = 'launch__thread_count' THEN 'thread'
            WHEN metric LIKE 'launch__%' THEN NULL
            WHEN metric LIKE '%requests%' THEN CASE WHEN hardware_unit = 'lts' THEN 'request' END
            WHEN metric LIKE '%bytes%' THEN 'byte'
            WHEN metric LIKE '%sectors%' THEN 'sector'
            WHEN regexp_matches(metric, 'warps_(active|eligible|avg)') THEN 'warp'
            WHEN regexp_matches(counter, 'cycles|_active($|_mem_)') THEN 'cycle'
            WHEN regexp_matches(metric, '(^|_)inst(_|\.|$)') THEN 'inst'
            WHEN metric LIKE '%warps%' THEN 'warp'
        END AS base_unit
    FROM _facts.metrics
    ANTI JOIN _derived.metric_rules USING (metric_id)
    WHERE vendor = 'nvidia'
)

SELECT
    metric_id,
    metric,
    CASE
        WHEN metric LIKE '% %' THEN printed_unit  -- a label that maps to no metric
        WHEN suffix = 'per_second' THEN CASE WHEN base_unit = 'cycle' THEN 'hz' ELSE base_unit || '/s' END
        WHEN suffix NOT LIKE 'per_cycle%' AND suffix != 'peak_sustained' OR base_unit = 'warp' THEN base_unit
        WHEN base_unit != 'cycle' THEN base_unit || '/cycle'
    END AS unit,
    CASE
        WHEN suffix IN ('sum', 'avg') OR metric LIKE '%cycles_elapsed.max' THEN 'sum'
        WHEN suffix IN ('min', 'max') THEN suffix
        WHEN regexp_matches(suffix, '^(per_|pct|ratio)') THEN 'weighted mean'
        WHEN regexp_matches(metric,
            '^((thread_)?inst_executed|memory_l|sass__\w*inst_|smsp__pcsamp_(warps|sample_count))')
            OR regexp_matches(metric, '^derived__(\w+_excessive|\w+_spilling_requests)$|_inst_executed_memdesc_')
            THEN 'sum'
        ELSE 'constant'
    END AS merge_rule,
    -- If a report lacks the denominator of a mean, time stands in.
    list_position(
        ['elapsed', 'sm', 'smsp', 'l1tex', 'lts', 'issues', 'global_ld', 'global_st', 'l1_sectors', 'l2_sectors'], CASE
        WHEN suffix LIKE '%_elapsed' THEN 'elapsed'
        WHEN suffix LIKE '%_active' THEN hardware_unit
        WHEN suffix NOT IN ('ratio', 'pct') THEN NULL
        WHEN regexp_matches(counter, '_per_(inst_executed|inst_issued|issue_active)$') THEN 'issues'
        WHEN counter LIKE '%_bytes_per_sector_mem_global_op_ld' THEN 'global_ld'
        WHEN counter LIKE '%_bytes_per_sector_mem_global_op_st' THEN 'global_st'
        WHEN counter = 'l1tex__t_sector_hit_rate' THEN 'l1_sectors'
        WHEN counter = 'lts__t_sector_hit_rate' THEN 'l2_sectors'
    END) AS weighted_by
FROM parts;
