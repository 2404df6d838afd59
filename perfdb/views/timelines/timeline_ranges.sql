-- One row per NVTX range or PyTorch annotation in a timeline, each time that it ran.
CREATE VIEW timeline_ranges AS
SELECT
    timeline_ranks.run,
    timeline_ranks.rank,
    -- path: Its path; NULL outside the default domain's push/pop stack.
    paths.path,
    _derived.region_of(paths.path) AS region,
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
    process_id,
    -- thread_id: The thread that opened it.
    ranges.thread_id
FROM _facts.ranges
INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
LEFT JOIN _facts.paths USING (file_id, path_id);
