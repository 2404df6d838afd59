-- One row per kernel and path with any metric or column, in its own type.
CREATE MACRO _derived.kernel_cells(metric) AS TABLE
SELECT * FROM query(_derived.column_query(
    CASE WHEN regexp_full_match(metric, '(gpu|kernel)_time(_inclusive)?_s') THEN 'calltree_gpu_time_s' ELSE metric END,
    'run, path, region, kernel, signature, sampled',
    ['kernels', 'instruction_roofline', 'flop_roofline', 'kernel_signals'],
    'kernel_metrics'
));
