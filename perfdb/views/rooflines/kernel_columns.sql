-- The columns of `kernels`, which every view of that grain starts with.
CREATE MACRO _derived.kernel_columns() AS [
    'run', 'path', 'region', 'kernel', 'signature', 'launches', 'duration_ns',
    'min_duration_ns', 'median_duration_ns', 'max_duration_ns',
    'calltree_gpu_time_s', 'calltree_launches', 'pct_of_run', 'sampled', 'device'
];
