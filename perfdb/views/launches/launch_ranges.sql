-- One row per launch and NVTX range that was open at the time, in any domain and on any thread.
CREATE VIEW launch_ranges AS
SELECT
    launch_counts.run,
    launch_counts.launch_id,
    -- domain: The NVTX domain; `<default domain>` if none was given.
    stack_ranges.domain,
    -- style: `push_pop` or `start_end`.
    stack_ranges.style,
    -- depth: Its place on its stack, from 1; NULL for a start/end range.
    stack_ranges.depth,
    -- name: The range's name.
    stack_ranges.name,
    -- thread_id: The thread that opened it.
    stack_ranges.thread_id,
    -- color: Its colour as ARGB; `hex(color)` reads better.
    stack_ranges.color,
    -- payload: Its payload, as text.
    stack_ranges.payload,
    -- category: Its NVTX category.
    stack_ranges.category
FROM _derived.launch_counts
INNER JOIN _facts.stack_ranges USING (file_id, path_id);
