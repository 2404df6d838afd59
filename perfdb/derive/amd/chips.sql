-- What is known of AMD's chips.

-- One row per architecture. Peaks are per compute unit and cycle; a matrix peak of NULL is a type that it lacks.
CREATE VIEW _derived.amd_chips AS
SELECT * FROM (VALUES
    ('gfx90a', 64, 110, 32, 32, 1600, 256, 256, NULL, 1024, NULL, NULL, 1024),
    ('gfx942', 128, 38, 16, 128, 1300, 256, 256, 1024, 2048, 4096, NULL, 4096),
    ('gfx950', 128, 32, 16, 128, 2000, 128, 256, NULL, 4096, 8192, 16384, 8192)
) AS chips (
    arch, line_bytes, most_cus_per_die, l2_channels_per_die, hbm_channels, usual_memory_mhz,
    matrix_fp64, matrix_fp32, matrix_tf32, matrix_fp16, matrix_fp8, matrix_fp4, matrix_int8
);

-- One row per counter that a formula reads: its input, and the quantities that are unknown without it.
CREATE VIEW _derived.amd_inputs AS
WITH counted (input, metric, needed_by) AS (VALUES
    ('time_ns', 'Dispatch_Duration', []),
    ('die_cycles', 'GRBM_GUI_ACTIVE', []),
    ('valu', 'SQ_INSTS_VALU', ['warp_instructions', 'issued_instructions']),
    ('lane_cycles', 'SQ_THREAD_CYCLES_VALU', ['warp_instructions']),
    ('valu_cycles', 'SQ_ACTIVE_INST_VALU', ['warp_instructions', 'throughput']),
    ('lds_cycles', 'SQ_LDS_IDX_ACTIVE', ['bank_conflicts', 'throughput']),
    ('lds_conflicts', 'SQ_LDS_BANK_CONFLICT', ['bank_conflicts']),
    ('accesses', 'TA_TOTAL_WAVEFRONTS_sum', ['sectors_per_request']),
    ('lookups', 'TCP_TOTAL_CACHE_ACCESSES_sum', ['l1_global_transactions', 'l1_bytes']),
    ('l2_reads', 'TCP_TCC_READ_REQ_sum', ['l2_transactions', 'l2_bytes']),
    ('l2_writes', 'TCP_TCC_WRITE_REQ_sum', ['l2_transactions', 'l2_bytes']),
    ('l2_atomics', 'TCP_TCC_ATOMIC_WITH_RET_REQ_sum', ['l2_transactions', 'l2_bytes']),
    ('l2_reductions', 'TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum', ['l2_transactions', 'l2_bytes']),
    -- rocprofv3's derived counters stand in for those that they are made of.
    ('valu_per_wave', 'VALUInsts', []),
    ('waves', 'Wavefronts', []),
    ('waves', 'SQ_WAVES', []),
    ('lane_pct', 'VALUUtilization', []),
    ('fetched_kib', 'FETCH_SIZE', []),
    ('fetched_kib', 'FetchSize', []),
    ('written_kib', 'WRITE_SIZE', []),
    ('written_kib', 'WriteSize', [])
),

hbm (input, name) AS (VALUES
    ('reads', 'RDREQ'), ('reads_32', 'RDREQ_32B'), ('writes', 'WRREQ'), ('writes_64', 'WRREQ_64B')
),

chosen AS (
    SELECT arch, counted.* FROM counted CROSS JOIN _derived.amd_chips
    UNION ALL
    SELECT arch, input, format('TCC_EA{}_{}_sum', CASE WHEN arch != 'gfx90a' THEN '0' ELSE '' END, name),
        ['dram_transactions', 'dram_bytes']
    FROM hbm
    CROSS JOIN _derived.amd_chips
    UNION ALL
    SELECT 'gfx942', 'reads_128', 'TCC_BUBBLE_sum', ['dram_transactions', 'dram_bytes']
    UNION ALL
    SELECT 'gfx950', 'reads_128', 'TCC_EA0_RDREQ_128B_sum', ['dram_transactions', 'dram_bytes']
    UNION ALL
    SELECT arch, lower(operation) || bits, format('SQ_INSTS_VALU_{}_F{}', operation, bits), ['fp' || bits]
    FROM _derived.amd_chips
    CROSS JOIN unnest(['ADD', 'MUL', 'TRANS', 'FMA']) AS operations (operation)
    CROSS JOIN unnest([16, 32, 64]) AS widths (bits)
    UNION ALL
    SELECT arch, 'mops_' || lower(kind), 'SQ_INSTS_VALU_MFMA_MOPS_' || kind, ['tensor', 'throughput']
    FROM _derived.amd_chips
    CROSS JOIN unnest(['F16', 'BF16', 'F32', 'F64', 'I8', 'F8', 'XF32', 'F6F4']) AS kinds (kind)
    WHERE CASE kind WHEN 'F8' THEN matrix_fp8 WHEN 'XF32' THEN matrix_tf32 WHEN 'F6F4' THEN matrix_fp4 ELSE 1 END > 0
)

SELECT * FROM chosen;

CREATE TYPE _derived.amd_input AS ENUM (SELECT DISTINCT input FROM _derived.amd_inputs ORDER BY input);
