-- What the profiles recorded, as the loaders read it: the part of a database that cannot be recomputed.
-- Changing a table here takes a new format version and a file in migrations/.
-- There are no keys: they would double the size of the database and the time to load it.
CREATE SCHEMA _facts;

CREATE TABLE _facts.format (
    version INTEGER,
    definitions VARCHAR,  -- a fingerprint of the views
    public_objects VARCHAR[],
    steps VARCHAR,  -- a fingerprint of all that fills _derived
    written_by VARCHAR  -- perfdb's version
);

CREATE TABLE _facts.runs (
    run VARCHAR,
    run_number INTEGER,
    family VARCHAR,  -- the name asked for; reruns share it
    is_named BOOLEAN,  -- by the user, not after its files
    loaded_at TIMESTAMP,
    gpu VARCHAR
);

CREATE TABLE _facts.tags (run VARCHAR, key VARCHAR, value VARCHAR);

CREATE TABLE _facts.ceiling_overrides (run VARCHAR, roof VARCHAR, value DOUBLE, device VARCHAR);  -- run or device

CREATE TABLE _facts.files (
    run VARCHAR,
    file_id BIGINT,
    file VARCHAR,
    format VARCHAR,
    role VARCHAR,  -- tree, report, survey or roofs; stale for a partner that was left out; empty for such a rank
    rank INTEGER,
    digest VARCHAR,
    stamp VARCHAR,  -- changes whenever the file may have, so that a repeated load need not read it; empty if it must
    complete BOOLEAN,
    holds VARCHAR[]  -- as its loader declares
);

CREATE TABLE _facts.metadata (file_id BIGINT, key VARCHAR, value VARCHAR);
CREATE TABLE _facts.issues (file_id BIGINT, issue VARCHAR, message VARCHAR);  -- what a loader could not use
CREATE TABLE _facts.arguments (file_id BIGINT, argument VARCHAR, fingerprint INTEGER);  -- the program's

-- Three dictionaries that all runs share. An id is a hash of what it stands for.
CREATE TABLE _facts.texts (text_id BIGINT, text VARCHAR);

CREATE TABLE _facts.metrics (metric_id BIGINT, metric VARCHAR, printed_unit VARCHAR, vendor VARCHAR);

CREATE TABLE _facts.kernel_names (
    name_id BIGINT, signature VARCHAR, skeleton_id BIGINT, parameters_id BIGINT, scopes VARCHAR[], labels VARCHAR[]
);

CREATE TABLE _facts.paths (file_id BIGINT, path_id BIGINT, path VARCHAR[], apis VARCHAR[]);

CREATE TABLE _facts.device_attributes (
    file_id BIGINT, device_key BIGINT, attribute VARCHAR, value DOUBLE, text VARCHAR
);

-- Nsight Compute
CREATE TABLE _facts.launches (
    file_id BIGINT,
    ordinal INTEGER,
    kind VARCHAR,
    name_id BIGINT,
    path_id BIGINT,
    device_key BIGINT,
    grid_size BIGINT,
    block_size BIGINT,
    process_id BIGINT,
    thread_id BIGINT,
    stream BIGINT,
    is_average BOOLEAN
);

CREATE TABLE _facts.metric_values (file_id BIGINT, metric_id BIGINT, ordinal INTEGER, value DOUBLE, text_id BIGINT);

CREATE TABLE _facts.stack_ranges (
    file_id BIGINT,
    path_id BIGINT,
    domain VARCHAR,
    style VARCHAR,
    depth INTEGER,
    name VARCHAR,
    thread_id BIGINT,
    color BIGINT,
    payload VARCHAR,
    category BIGINT
);

CREATE TABLE _facts.rule_messages (  -- noqa: PRS
    file_id BIGINT,
    ordinal INTEGER,
    rule VARCHAR,
    severity VARCHAR,
    message VARCHAR USING COMPRESSION zstd,
    title VARCHAR,
    speedup_pct DOUBLE,
    speedup_scope VARCHAR
);

-- Summed over the launches of a kernel under one stack, except for codes. `instruction` is 0 but for memory metrics.
CREATE TABLE _facts.instruction_values (
    file_id BIGINT, path_id BIGINT, name_id BIGINT, instruction BIGINT, site_id BIGINT, metric_id BIGINT, value DOUBLE
);

CREATE TABLE _facts.instruction_launches (file_id BIGINT, path_id BIGINT, name_id BIGINT, launches BIGINT);

CREATE TABLE _facts.opcode_counts (file_id BIGINT, path_id BIGINT, name_id BIGINT, opcode VARCHAR, value DOUBLE);

-- A line and those that it was inlined into, from the outermost at depth 1.
CREATE TABLE _facts.source_sites (file_id BIGINT, site_id BIGINT, depth INTEGER, file VARCHAR, line BIGINT);

CREATE TABLE _facts.source_texts (file_id BIGINT, file VARCHAR, line BIGINT, text VARCHAR);

-- Caliper
CREATE TABLE _facts.tree_records (
    file_id BIGINT,
    position BIGINT,
    path_id BIGINT,
    rank INTEGER,
    activity VARCHAR,
    name_id BIGINT,
    calls BIGINT,
    cpu_s DOUBLE,
    cpu_inclusive_s DOUBLE,
    cpu_min_s DOUBLE,
    cpu_mean_s DOUBLE,
    cpu_max_s DOUBLE,
    gpu_s DOUBLE,
    gpu_inclusive_s DOUBLE,
    gpu_min_s DOUBLE,
    gpu_mean_s DOUBLE,
    gpu_max_s DOUBLE
);

CREATE TABLE _facts.record_values (file_id BIGINT, position BIGINT, metric VARCHAR, value DOUBLE, merge_rule VARCHAR);

-- Nsight Systems and PyTorch
CREATE TABLE _facts.ranges (
    file_id BIGINT,
    process_id BIGINT,
    thread_id BIGINT,
    start_ns BIGINT,
    end_ns BIGINT,
    name VARCHAR,
    domain VARCHAR,
    style VARCHAR,
    color BIGINT,
    payload VARCHAR,
    category BIGINT,
    left_open BOOLEAN,
    path_id BIGINT
);

CREATE TABLE _facts.open_paths (file_id BIGINT, process_id BIGINT, thread_id BIGINT, since_ns BIGINT, path_id BIGINT);

CREATE TABLE _facts.api_calls (
    file_id BIGINT,
    process_id BIGINT,
    thread_id BIGINT,
    start_ns BIGINT,
    end_ns BIGINT,
    correlation BIGINT,
    name_id BIGINT
);

CREATE TABLE _facts.gpu_activities (
    file_id BIGINT,
    process_id BIGINT,
    correlation BIGINT,
    start_ns BIGINT,
    end_ns BIGINT,
    device BIGINT,
    stream BIGINT,
    name_id BIGINT,  -- in texts for a copy, else in kernel_names
    activity VARCHAR,  -- kernel, graph or memory
    grid_size BIGINT,
    block_size BIGINT,
    bytes BIGINT,
    operator_id BIGINT,
    operator_call BIGINT,
    inputs_id BIGINT,
    source_memory VARCHAR,
    target_memory VARCHAR
);

CREATE TABLE _facts.clocks (file_id BIGINT, origin_ns BIGINT);  -- a timeline's time 0, by its host's clock

CREATE TABLE _facts.threads (file_id BIGINT, process_id BIGINT, thread_id BIGINT, name VARCHAR);

CREATE TABLE _facts.host_operators (  -- PyTorch's outermost ones, and a few inside them
    file_id BIGINT, process_id BIGINT, thread_id BIGINT, start_ns BIGINT, end_ns BIGINT, name_id BIGINT
);

CREATE TABLE _facts.operator_inputs (
    file_id BIGINT, inputs_id BIGINT, shapes VARCHAR[], types VARCHAR[], constants VARCHAR[]
);

CREATE TABLE _facts.collectives (
    file_id BIGINT,
    process_id BIGINT,
    correlation BIGINT,
    operation VARCHAR,
    process_group VARCHAR,
    group_size BIGINT,
    elements BIGINT,  -- the greater of input and output
    element_type VARCHAR
);

-- Intel Advisor
CREATE TABLE _facts.cpu_loops (
    file_id BIGINT,
    position BIGINT,
    name VARCHAR,
    data_types VARCHAR,
    self_time_s DOUBLE,
    elapsed_s DOUBLE,
    gflop DOUBLE,
    l1_gb DOUBLE,
    l2_gb DOUBLE,
    l3_gb DOUBLE,
    dram_gb DOUBLE
);

CREATE TABLE _facts.cpu_roofs (file_id BIGINT, name VARCHAR, per_second DOUBLE);
