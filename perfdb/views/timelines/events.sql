-- The events of a timeline.
-- Needs: derive/helpers, derive/paths, derive/timeline/activities, derive/timeline/placing, derive/tree/nodes

-- One row per kernel, graph or copy in a timeline, with its path and its times.
CREATE VIEW _derived.activities AS
SELECT
    placed.*,
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    placed.end_ns - placed.start_ns AS duration_ns,
    (placed.api_end_ns - placed.api_start_ns) // sharers AS api_ns,
    _derived.headroom(placed.start_ns, placed.api_end_ns) AS queue_ns,
    apis.text AS api,
    operators.text AS operator
FROM _derived.placed_activities AS placed
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
LEFT JOIN _facts.texts AS apis ON placed.api_id = apis.text_id
LEFT JOIN _facts.texts AS operators ON placed.operator_id = operators.text_id;

-- One row per kernel execution in a timeline. It belongs to the ranges open around its launch call.
-- Other columns: launches, calltree
CREATE VIEW timeline_kernels AS
SELECT
    run,
    -- rank: The MPI rank, or the number of its process in the file.
    activities.rank,
    activities.path,
    activities.region,
    kernel_labels.kernel,
    kernel_names.signature,
    -- operator: The PyTorch operator that launched it.
    activities.operator,
    -- start_ns: When it began, on its file's own clock.
    activities.start_ns,
    -- duration_ns: How long it lasted; NULL if the recorded time cannot be true.
    activities.duration_ns,
    -- api: The call that launched it.
    activities.api,
    -- api_ns: How long that call took, divided among the events that it launched, as those of a graph.
    activities.api_ns,
    -- queue_ns: From the call's return to the start on the GPU; 0 if it started sooner.
    activities.queue_ns,
    -- inferred: True if it goes under the main thread's ranges: its own thread had none open, or is autograd's.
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

-- One row per copy or memset in a timeline.
-- Other columns: timeline_kernels
CREATE VIEW timeline_copies AS
SELECT
    activities.run,
    activities.rank,
    activities.path,
    activities.region,
    -- operation: Such as `memcpy HtoD` or `memset`.
    texts.text AS operation,
    activities.operator,
    activities.start_ns,
    activities.duration_ns,
    -- bytes: How much it moved or set.
    activities.bytes,
    -- gb_per_s: Its bandwidth.
    _derived.ratio(activities.bytes, activities.duration_ns) AS gb_per_s,
    -- source_memory: `pageable`, `pinned`, `device`, `array` or `managed`.
    activities.source_memory,
    -- target_memory: Likewise.
    activities.target_memory,
    activities.api,
    activities.inferred,
    activities.device,
    activities.stream
FROM _derived.activities
INNER JOIN _facts.texts ON activities.name_id = texts.text_id
WHERE activities.activity = 'memory';

-- One row per NVTX range or PyTorch annotation in a timeline, each time that it ran.
-- Other columns: timeline_kernels, launch_ranges
CREATE VIEW timeline_ranges AS
SELECT
    run,
    rank,
    -- path: Its path; NULL for a range that is no region, such as one of another domain.
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    -- name: Its text.
    ranges.name,
    ranges.domain,
    ranges.style,
    ranges.start_ns,
    ranges.end_ns - ranges.start_ns AS duration_ns,
    -- left_open: True if it was never ended; it then lasts until the timeline's last event.
    ranges.left_open,
    ranges.color,
    ranges.payload,
    ranges.category,
    -- process_id: The process that opened it.
    process_id,
    -- thread_id: The thread that opened it.
    ranges.thread_id
FROM _derived.placed_ranges AS ranges
LEFT JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id);
