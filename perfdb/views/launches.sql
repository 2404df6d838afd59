-- Profiled launches, and kernels.
-- Needs: derive/counts/kernels, derive/helpers, derive/join/extra_reports, derive/join/places, derive/paths
-- Needs: views/sums

-- One row per launch that Nsight Compute profiled, or per range or graph that it profiled whole.
-- Other columns: calltree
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
    -- duration_ns: GPU time as Nsight Compute measured it.
    duration_ns,
    -- device: The GPU's model; NULL if unknown.
    device,
    -- rank: The MPI rank; NULL if the file does not say.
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

-- One row per launch: where the NVTX-path join placed it.
-- Other columns: launches, calltree
CREATE VIEW launch_nodes AS
SELECT
    launch_places.run,
    launch_places.launch_id,
    -- node_id: The kernel's node in `calltree`; NULL if unmatched.
    CASE WHEN launch_places.match != 'unmatched' THEN kernel_counts.node_id END AS node_id,
    -- path: The call tree's path; the NVTX path where none fits.
    _derived.folded(launch_places.path) AS path,
    _derived.region_of(_derived.folded(launch_places.path)) AS region,
    -- match: `exact`, `partial` (one tool saw more), `inferred` (main thread), `name`, `nvtx` (no tree) or `unmatched`.
    launch_places.match
FROM _derived.launch_places
INNER JOIN _derived.kernel_counts USING (run, place_id);

-- One row per launch and NVTX range that was open at the time, in any domain and on any thread.
-- Other columns: launches
CREATE VIEW launch_ranges AS
SELECT
    launch_places.run,
    launch_places.launch_id,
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
FROM _derived.launch_places
INNER JOIN _facts.stack_ranges USING (file_id, path_id);

-- One row per launch and message from Nsight Compute's own rules.
-- Other columns: launches, calltree
CREATE VIEW rule_results AS
WITH said AS (
    SELECT run, _derived.launch_id(file_id, ordinal) AS launch_id, rule_messages.* EXCLUDE (file_id, ordinal)
    FROM _facts.rule_messages
    INNER JOIN _derived.first_reports USING (file_id)
    UNION ALL
    SELECT pairs.run, _derived.launch_id(pairs.file_id, pairs.ordinal), rule_messages.* EXCLUDE (file_id, ordinal)
    FROM _facts.rule_messages
    INNER JOIN _derived.launch_pairs AS pairs
        ON rule_messages.file_id = pairs.other_file_id AND rule_messages.ordinal = pairs.other_ordinal
)

SELECT DISTINCT
    said.run,
    said.launch_id,
    launch_sums.path,
    launch_sums.region,
    launch_sums.kernel,
    launch_sums.signature,
    -- rule: The rule's identifier; in console text, which has none, the section's name.
    said.rule,
    -- severity: `info`, `optimization`, `warning` or `error`.
    said.severity,
    -- title: The message's heading.
    said.title,
    -- message: What it says.
    said.message,
    -- speedup_pct: The gain that Nsight Compute estimates.
    said.speedup_pct,
    -- speedup_scope: `global` if that is a share of the kernel's time, `local` if of one unit's efficiency.
    said.speedup_scope
FROM said
LEFT JOIN _derived.launch_sums USING (run, launch_id);

-- One row per kernel and path in a run, whether the report, the call tree or both have it.
-- Other columns: launches, calltree
CREATE VIEW kernels AS
SELECT
    run,
    path,
    region,
    kernel,
    signature,
    -- launches: Launches that Nsight Compute profiled. In a run without a report, those that the call tree counted.
    launches,
    -- duration_ns: GPU time as Nsight Compute measured it, over the launches that it profiled.
    duration_ns,
    -- min_duration_ns: The shortest profiled launch.
    min_duration_ns,
    -- median_duration_ns: The median profiled launch.
    median_duration_ns,
    -- max_duration_ns: The longest profiled launch.
    max_duration_ns,
    -- calltree_gpu_time_s: GPU time as the call tree measured it, over all launches.
    calltree_gpu_time_s,
    -- calltree_launches: Launches that the call tree counted; NULL if it has no counts, as with Caliper's profiles.
    calltree_launches,
    -- pct_of_run: Share of the run's kernel time: by the call tree, else by Nsight Compute unless it took a sample.
    pct_of_run,
    -- sampled: True if not all launches were profiled, so that counts and `duration_ns` are no totals. NULL if unknown.
    sampled,
    -- device: The GPU's model; NULL if unknown, or if its launches ran on several.
    device
FROM _derived.kernel_sums;
