-- One row per kernel execution in a timeline. It belongs to the ranges open around its launch call.
CREATE VIEW timeline_kernels AS
SELECT
    run,
    activities.rank,
    activities.path,
    activities.region,
    kernel_labels.kernel,
    kernel_names.signature,
    -- operator: The PyTorch operator that launched it.
    activities.operator,
    -- start_ns: When it began, on its file's own clock.
    activities.start_ns,
    -- duration_ns: How long it lasted.
    activities.duration_ns,
    -- api: The call that launched it.
    activities.api,
    -- api_ns: How long that call took. The kernels of a graph share one call.
    activities.api_ns,
    -- queue_ns: From the call's return to the start on the GPU; 0 if it started sooner.
    activities.queue_ns,
    -- inferred: True if its thread had no open range, so that the path is the main thread's.
    activities.inferred,
    -- device: The GPU's number.
    activities.device,
    activities.stream,
    activities.grid_size,
    activities.block_size,
    activities.process_id,
    -- thread_id: The launching thread.
    activities.thread_id
FROM _derived.activities
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id)
WHERE activities.activity = 'kernel';
