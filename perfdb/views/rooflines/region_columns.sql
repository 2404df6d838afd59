-- The columns that every roll-up over regions starts with.
CREATE MACRO _derived.region_columns() AS [
    'run', 'path', 'region', 'depth', 'is_leaf', 'launches', 'duration_ns', 'calltree_gpu_time_s', 'sampled', 'device'
];
