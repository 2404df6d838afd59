-- One row per launch that Nsight Compute profiled, or per range or graph that it profiled whole.
CREATE VIEW launches AS
SELECT
    run,
    -- launch_id: Unique in the database.
    launch_id,
    -- ordinal: Its place in its file, from 0.
    ordinal,
    -- kind: `kernel`, `range`, `graph` or `cmdlist`.
    kind,
    kernel,
    -- signature: The kernel's full name, in GNU spelling where the mangled name or the call tree gives it.
    signature,
    -- nvtx_path: The default domain's push/pop ranges on the launching thread, outermost first.
    nvtx_path,
    -- grid_size: Blocks: x times y times z.
    grid_size,
    -- block_size: Threads in a block: x times y times z.
    block_size,
    -- duration_ns: GPU time as Nsight Compute measured it, over the launches that it profiled.
    duration_ns,
    device,
    rank,
    -- process_id: The launching process.
    process_id,
    -- thread_id: The launching thread.
    thread_id,
    -- stream: The CUDA stream.
    stream,
    -- is_average: True if it comes from a summary, which gives each of a kernel's launches their average.
    is_average
FROM _derived.launch_sums;
