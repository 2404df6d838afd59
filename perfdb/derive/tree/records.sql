-- What any source of a call tree must say. Each source fills this table.

-- One row per measurement. Several rows of one node and rank add up.
CREATE TEMP TABLE records (
    run VARCHAR,
    file_id BIGINT,
    position BIGINT,  -- orders the nodes
    rank INTEGER,  -- NULL in a summary over ranks
    path VARCHAR[],
    apis VARCHAR[],  -- the API calls below the innermost region
    activity VARCHAR,  -- kernel or memory; NULL for a region or a call
    name_id BIGINT,  -- in kernel_names for a kernel, else in texts
    inferred BOOLEAN,  -- the path is the main thread's
    grid_size BIGINT,
    block_size BIGINT,
    calls BIGINT,
    untimed_calls BIGINT,  -- those whose time is unknown, and not in `gpu_s`
    cpu_s DOUBLE, cpu_inclusive_s DOUBLE,  -- one of the two
    gpu_s DOUBLE, gpu_inclusive_s DOUBLE,
    gpu_variance DOUBLE,  -- of `gpu_s`, in ns squared, from the spread among launches of one size
    cpu_min_s DOUBLE, cpu_mean_s DOUBLE, cpu_max_s DOUBLE,  -- inclusive, over the ranks of a summary
    gpu_min_s DOUBLE, gpu_mean_s DOUBLE, gpu_max_s DOUBLE
);
