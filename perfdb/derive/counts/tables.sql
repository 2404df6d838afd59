-- What a vendor's folder must fill. All that follows reads only this, and NULL is unknown.

-- One row per run and model of GPU.
CREATE TABLE _derived.devices (
    run VARCHAR,
    device VARCHAR,
    sm_count DOUBLE,
    warp_size DOUBLE
);

-- One row per run: its vendor's tools, and the words that replace NVIDIA's in findings, each after its pattern.
CREATE TABLE _derived.vendors (
    run VARCHAR,
    vendor VARCHAR,
    l1_grain INTEGER,  -- the bytes that L1 counts for an access
    profiler VARCHAR,
    collecting VARCHAR,  -- a command that collects all the counters
    counter_tool VARCHAR,
    counter_flag VARCHAR,
    separator VARCHAR,
    glossary VARCHAR[][]
);

-- One row per thing that `load` should say about a run's devices.
CREATE TEMP TABLE remarks (run VARCHAR, issue VARCHAR, message VARCHAR);

-- One row per device, roof and source: `benchmark`, `measured`, `estimated` or `nominal`. A roof is `issue` in GIPS,
-- a precision in GFLOP/s, or a level's `_bandwidth` in GB/s.
CREATE TABLE _derived.device_roofs (run VARCHAR, device VARCHAR, roof VARCHAR, source VARCHAR, value DOUBLE);

-- One row per metric: how its values merge over launches, and for a mean, its place in `launch_weights.weights`.
CREATE TABLE _derived.metric_rules (
    metric_id BIGINT, metric VARCHAR, unit VARCHAR, merge_rule VARCHAR, weighted_by INTEGER
);

-- One row per launch, with the denominators of means.
CREATE TABLE _derived.launch_weights (run VARCHAR, launch_id BIGINT, weights FLOAT[]);

-- One row per launch and precision that was counted, also where the count is 0. `least_ns` is the time that
-- they need at the peak of the path that ran them, at the launch's own clock.
CREATE TEMP TABLE launch_flops (launch_id BIGINT, precision VARCHAR, flops DOUBLE, least_ns DOUBLE);

-- One row per launch and reason for which its warps waited, with the cycles that they did and what it means.
CREATE TEMP TABLE launch_stalls (launch_id BIGINT, reason VARCHAR, cycles DOUBLE, meaning VARCHAR);

-- One row per quantity that `missing_metrics` can name, and metric that would give it.
CREATE TEMP TABLE cures (run VARCHAR, needed_by VARCHAR, purpose VARCHAR, metric VARCHAR);

-- One row per launch. A transaction is 32 bytes. A share or a level is kept as that share of the time, or as time
-- times that level, so that it adds up over launches as the other counts do.
CREATE TABLE _derived.launch_counts (
    run VARCHAR,
    launch_id BIGINT,
    device VARCHAR,
    substitutes VARCHAR[],  -- the columns that come from stand-in metrics
    duration_ns DOUBLE,
    outlier_ns DOUBLE,  -- the excess of a launch that took many times as long as its twins
    at_boost_ns DOUBLE,  -- its cycles at the boost clock

    warp_instructions DOUBLE,  -- thread instructions / warp size
    issued_instructions DOUBLE,
    active_instructions DOUBLE,  -- as `warp_instructions`, without predicated-off threads
    global_instructions DOUBLE,  -- loads and stores
    shared_instructions DOUBLE,

    l1_transactions DOUBLE,
    l1_global_transactions DOUBLE,
    l1_local_transactions DOUBLE,
    l1_shared_transactions DOUBLE,
    l1_other_transactions DOUBLE,  -- atomics and textures
    l1_piped_transactions DOUBLE,  -- those that L1's roof holds for
    l2_transactions DOUBLE,
    dram_transactions DOUBLE,
    l1_bytes DOUBLE,  -- these three are the FLOP roofline's
    l2_bytes DOUBLE,
    dram_bytes DOUBLE,

    global_requests DOUBLE,
    requested_transactions DOUBLE,  -- what those asked for
    ideal_global_transactions DOUBLE,  -- if the same bytes were contiguous
    shared_wavefronts DOUBLE,  -- passes through shared memory's banks
    excess_wavefronts DOUBLE,  -- those that bank conflicts caused
    atomic_transactions DOUBLE,

    sm_busy_ns DOUBLE,  -- the busiest unit of the SM
    memory_busy_ns DOUBLE,  -- the busiest unit of the memory system
    l1_busy_ns DOUBLE,
    shared_busy_ns DOUBLE,  -- only where shared memory is no part of L1
    l2_busy_ns DOUBLE,
    dram_busy_ns DOUBLE,
    fp64_busy_ns DOUBLE,
    fp32_busy_ns DOUBLE,
    tensor_busy_ns DOUBLE,
    older_tensor_ns DOUBLE,  -- all the time, if the chip has faster matrix instructions than those that ran
    integer_busy_ns DOUBLE,
    special_busy_ns DOUBLE,
    load_store_busy_ns DOUBLE,
    atomic_busy_ns DOUBLE,  -- the busiest L2 slice's atomic unit

    occupied_ns DOUBLE,  -- achieved occupancy
    occupiable_ns DOUBLE,  -- the occupancy that the launch's shape allows
    register_limited_ns DOUBLE,  -- all the time, if registers set that limit
    shared_limited_ns DOUBLE,
    grid_size_ns DOUBLE,
    waves_ns DOUBLE,
    tail_ns DOUBLE  -- lost to a last, partial wave
);

-- Whether a column adds up: its name ends in the unit of a count.
CREATE MACRO _derived.is_count(name) AS
regexp_matches(name, '_(ns|instructions|transactions|bytes|requests|wavefronts)$');
