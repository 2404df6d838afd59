-- Nsight Compute's counters, under the names that `counts.sql` has for them.
-- Needs: derive/loading
-- Fills: derive/counts/tables
-- When: nvidia

-- One row per Nsight Compute metric that a formula reads. `perfdb profile` collects from this list.
CREATE VIEW formula_inputs AS
WITH instruction (input, needed_by, metrics) AS (
    VALUES
    ('duration_ns', 'duration_ns', ['gpu__time_duration.sum']),
    ('threads', 'warp_instructions', ['sm__sass_thread_inst_executed.sum', 'smsp__thread_inst_executed.sum',
        'sm__thread_inst_executed.sum', 'smsp__sass_thread_inst_executed.sum']),
    ('active_threads', 'active_instructions', ['smsp__thread_inst_executed_pred_on.sum', 'thread_inst_executed_true']),
    ('issued', 'issued_instructions', ['smsp__inst_executed.sum', 'sm__inst_executed.sum', 'inst_executed']),
    ('global_ld', 'l1_global_transactions', ['l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum']),
    ('global_st', 'l1_global_transactions', ['l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum']),
    ('local_ld', 'l1_local_transactions', ['l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum']),
    ('local_st', 'l1_local_transactions', ['l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum']),
    ('shared_ld', 'l1_shared_transactions', ['l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum']),
    ('shared_st', 'l1_shared_transactions', ['l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum']),
    ('l1_sectors', 'l1_transactions', ['l1tex__t_sectors.sum', 'SM_B.TriageCompute.l1tex__t_sectors.sum']),
    ('shared_atom', 'l1_transactions', ['l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum']),
    -- Only some chips have the next ones.
    ('shared_gmma', NULL, ['l1tex__data_pipe_lsu_wavefronts_mem_shared_op_gmma.sum',
        'l1tex__data_pipe_tc_wavefronts_mem_shared.sum']),
    ('tma_ld', NULL, ['l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld.sum']),
    ('tma_st', NULL, ['l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_st.sum']),
    ('tma_red', NULL, ['l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_red.sum']),
    ('async_copies', NULL, ['smsp__inst_executed_op_ldgsts.sum']),
    ('matrix_loads', NULL, ['smsp__inst_executed_op_ldsm.sum']),
    ('matrix_stores', NULL, ['smsp__inst_executed_op_shared_stsm.sum']),
    ('l2_read', 'l2_transactions', ['lts__t_sectors_op_read.sum']),
    ('l2_write', 'l2_transactions', ['lts__t_sectors_op_write.sum']),
    ('l2_atom', 'l2_transactions', ['lts__t_sectors_op_atom.sum']),
    ('l2_red', 'l2_transactions', ['lts__t_sectors_op_red.sum']),
    ('dram_sectors', 'dram_transactions', ['dram__sectors.sum']),
    ('global_loads', 'global_intensity',
        ['smsp__sass_inst_executed_op_global_ld.sum', 'sass__inst_executed_global_loads']),
    ('global_stores', 'global_intensity',
        ['smsp__sass_inst_executed_op_global_st.sum', 'sass__inst_executed_global_stores']),
    ('shared_loads', 'shared_intensity',
        ['smsp__sass_inst_executed_op_shared_ld.sum', 'sass__inst_executed_shared_loads']),
    ('shared_stores', 'shared_intensity',
        ['smsp__sass_inst_executed_op_shared_st.sum', 'sass__inst_executed_shared_stores'])
),

roofs (input, metrics) AS (
    VALUES
    ('sm_hz', ['sm__cycles_elapsed.avg.per_second', 'smsp__cycles_elapsed.avg.per_second',
        'gpc__cycles_elapsed.avg.per_second']),
    ('l2_hz', ['lts__cycles_elapsed.avg.per_second']),
    ('dram_hz', ['dram__cycles_elapsed.avg.per_second']),
    ('l2_peak', ['lts__lts2xbar_cycles_active.sum.peak_sustained']),
    ('dram_peak', ['dram__bytes.sum.peak_sustained'])
),

operations (operation, precision, counter) AS (
    SELECT operation, precision, 'sass_thread_inst_executed_op_' || operation || '_pred_on.sum'
    FROM (
        VALUES
        ('dadd', 'fp64'), ('dmul', 'fp64'), ('dfma', 'fp64'),
        ('fadd', 'fp32'), ('fmul', 'fp32'), ('ffma', 'fp32'),
        ('hadd', 'fp16'), ('hmul', 'fp16'), ('hfma', 'fp16'),
        ('fadd2', NULL), ('fmul2', NULL), ('ffma2', NULL)  -- only compute capability 10 has these
    ) AS named (operation, precision)
),

flop (input, needed_by, metrics) AS (
    SELECT operation, precision, ['smsp__' || counter, 'sm__' || counter] FROM operations
    UNION ALL
    SELECT operation || '_peak', 'ceilings', ['sm__' || counter || '.peak_sustained']
    FROM operations
    WHERE operation LIKE '%fma'
    UNION ALL
    VALUES
    ('l1_bytes', 'l1_bytes', ['l1tex__t_bytes.sum']),
    ('l2_bytes', 'l2_bytes', ['lts__t_bytes.sum']),
    ('dram_bytes', 'dram_bytes', ['dram__bytes.sum'])
),

diagnose (input, needed_by, metrics) AS (
    VALUES
    ('sm_pct', 'throughput', ['sm__throughput.avg.pct_of_peak_sustained_elapsed']),
    ('memory_pct', 'throughput', ['gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed']),
    ('requests_ld', 'sectors_per_request', ['l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum']),
    ('requests_st', 'sectors_per_request', ['l1tex__t_requests_pipe_lsu_mem_global_op_st.sum']),
    ('used_bytes_ld', 'sectors_per_request', ['smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio']),
    ('used_bytes_st', 'sectors_per_request', ['smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio']),
    ('conflicts_ld', 'bank_conflicts', ['l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum']),
    ('conflicts_st', 'bank_conflicts', ['l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum']),
    ('conflicts_async', NULL, ['l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ldgsts.sum']),
    ('shared_async', NULL, ['smsp__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ldgsts.sum']),
    ('async_sectors', NULL, ['smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ldgsts.sum']),
    ('used_bytes_async', NULL, ['smsp__sass_average_data_bytes_per_sector_mem_global_op_ldgsts.ratio']),
    ('dram_pct', 'throughput', ['gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed',
        'dram__throughput.avg.pct_of_peak_sustained_elapsed']),
    ('l2_pct', 'throughput', ['lts__throughput.avg.pct_of_peak_sustained_elapsed',
        'lts__lts2xbar_cycles_active.avg.pct_of_peak_sustained_elapsed']),
    ('l1_pct', 'throughput', ['l1tex__throughput.avg.pct_of_peak_sustained_elapsed']),
    ('fp64_pct', 'throughput', ['sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed']),
    ('fp32_pct', 'throughput', ['sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed']),
    ('tensor_pct', 'throughput', ['sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed',
        'sm__pipe_tensor_op_hmma_cycles_active.avg.pct_of_peak_sustained_elapsed']),
    ('integer_pct', 'throughput', ['sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed']),
    ('special_pct', 'throughput', ['sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed']),
    ('load_store_pct', 'throughput', ['sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed']),
    ('ada_tensor_pct', NULL, ['sm__pipe_tensor_cycles_active_v2.avg.pct_of_peak_sustained_elapsed']),
    ('hottest_atomic_pct', 'throughput', ['lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed']),
    ('occupancy_pct', 'occupancy', ['sm__warps_active.avg.pct_of_peak_sustained_active']),
    ('occupancy_limit_pct', 'occupancy', ['sm__maximum_warps_per_active_cycle_pct']),
    ('waves', 'occupancy', ['launch__waves_per_multiprocessor']),
    ('register_blocks', 'occupancy', ['launch__occupancy_limit_registers']),
    ('shared_blocks', 'occupancy', ['launch__occupancy_limit_shared_mem']),
    ('warp_blocks', 'occupancy', ['launch__occupancy_limit_warps']),
    ('most_blocks', 'occupancy', ['launch__occupancy_limit_blocks'])
),

substitutes (input, metrics) AS (
    SELECT
        operation || '_per_cycle',
        ['smsp__' || counter || '.per_cycle_elapsed', 'sm__' || counter || '.per_cycle_elapsed']
    FROM operations
    UNION ALL
    VALUES
    ('source_threads', ['thread_inst_executed']),
    ('threads_per_issue', ['smsp__thread_inst_executed_per_inst_executed.ratio']),
    ('active_threads_per_issue', ['smsp__thread_inst_executed_pred_on_per_inst_executed.ratio']),
    ('issued_pct', ['sm__inst_executed.avg.pct_of_peak_sustained_elapsed']),
    ('source_global', ['memory_l2_theoretical_sectors_global']),
    ('source_global_ideal', ['memory_l2_theoretical_sectors_global_ideal']),
    ('source_local', ['memory_l2_theoretical_sectors_local']),
    ('source_shared', ['memory_l1_wavefronts_shared']),
    ('source_shared_ideal', ['memory_l1_wavefronts_shared_ideal']),
    ('l1_atom', ['l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum']),
    ('l1_red', ['l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum']),
    ('l1_active_pct', ['l1tex__throughput.avg.pct_of_peak_sustained_active']),
    ('l1_returns_per_s', ['l1tex__lsu_writeback_active_mem_lgds.sum.per_second',
        'l1tex__lsu_writeback_active_mem_lg.sum.per_second', 'l1tex__lsu_writeback_active.sum.per_second']),
    ('l2_returns_per_s', ['lts__lts2xbar_cycles_active.sum.per_second']),
    ('l2_returned_bytes_per_s', ['l1tex__m_xbar2l1tex_read_bytes.sum.per_second']),
    ('l2_sectors', ['lts__t_sectors.sum']),
    ('l2_sectors_pct', ['lts__t_sectors.avg.pct_of_peak_sustained_elapsed']),
    ('l2_slice_peak', ['lts__t_sectors.avg.peak_sustained']),
    ('l2_cycles', ['lts__cycles_elapsed.sum']),
    ('dram_read', ['dram__sectors_read.sum', 'dram__sectors_op_read.sum']),
    ('dram_write', ['dram__sectors_write.sum', 'dram__sectors_op_write.sum']),
    ('dram_bytes_read', ['dram__bytes_read.sum', 'dram__bytes_op_read.sum']),
    ('dram_bytes_write', ['dram__bytes_write.sum', 'dram__bytes_op_write.sum']),
    ('dram_bytes_per_s', ['dram__bytes.sum.per_second']),
    ('dram_active_pct', ['dram__cycles_active.avg.pct_of_peak_sustained_elapsed']),
    ('sm_cycles', ['sm__cycles_elapsed.avg', 'gpc__cycles_elapsed.max']),
    ('sm_active_cycles', ['sm__cycles_active.avg']),
    ('smsp_active_cycles', ['smsp__cycles_active.avg']),
    ('l1_active_cycles', ['l1tex__cycles_active.avg']),
    ('l2_active_cycles', ['lts__cycles_active.avg']),
    ('l1_texture', ['l1tex__t_sectors_pipe_tex_mem_texture.sum']),
    ('shared_all', ['l1tex__data_pipe_lsu_wavefronts_mem_shared.sum']),
    ('gmma_instructions', ['smsp__sass_inst_executed_op_shared_gmma.sum']),
    ('tensor_instructions', ['sm__inst_executed_pipe_tensor.sum', 'smsp__inst_executed_pipe_tensor.sum']),
    ('tensor_instructions_per_cycle', ['smsp__inst_executed_pipe_tensor.sum.per_cycle_elapsed'])
),

inputs AS (
    SELECT input, metrics, 'instruction' AS purpose, needed_by FROM instruction
    UNION ALL
    SELECT input, metrics, 'roofs', 'ceilings' FROM roofs
    UNION ALL
    SELECT input, metrics, 'flop', needed_by FROM flop
    UNION ALL
    SELECT input, metrics, 'diagnose', needed_by FROM diagnose
    UNION ALL
    SELECT input, metrics, NULL, NULL FROM substitutes
)

SELECT
    -- input: The quantity's name inside the formulas.
    input,
    -- metric: Nsight Compute's name for it.
    unnest(metrics) AS metric,
    -- preference: Among the metrics of one input, the lowest that a launch has is read.
    generate_subscripts(metrics, 1) AS preference,
    -- purpose: `instruction`, `flop`, `diagnose` or `roofs`; NULL if it is only read when a report happens to have it.
    purpose,
    -- needed_by: The quantity that depends on it; NULL if only some chips have it.
    needed_by
FROM inputs;

-- The names of tensor counters and of stalls differ by chip, so ncu is given patterns. `_realtime` twins count the
-- same.
CREATE MACRO _derived.tensor_metrics() AS
'regex:^sm__ops_path_tensor_(src_[a-z0-9_]*[0-9]|\w*_sparsity_o(n|ff)|op_\w*[0-9])\.sum(\.peak_sustained)?$';

CREATE MACRO _derived.stall_metrics() AS 'regex:^smsp__average_warps_issue_stalled_\w+_per_issue_active\.ratio$';

-- The columns of `inputs`.
CREATE TYPE _derived.input_name AS ENUM (SELECT DISTINCT input FROM formula_inputs ORDER BY input);

INSERT INTO cures
SELECT run, needed_by, purpose, metric
FROM (SELECT DISTINCT run FROM loading WHERE list_contains(holds, 'nvidia')) AS runs, (
    SELECT needed_by, purpose, metric FROM formula_inputs WHERE preference = 1
    UNION ALL
    SELECT 'tensor', 'flop', _derived.tensor_metrics()
    UNION ALL
    SELECT 'tma_transactions', 'instruction', metric FROM formula_inputs
    WHERE input ^@ 'tma_' OR (input = 'shared_gmma' AND preference = 1)
) AS metrics;
