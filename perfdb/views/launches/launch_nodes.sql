-- One row per launch: where the NVTX-path join placed it.
CREATE VIEW launch_nodes AS
SELECT
    launch_counts.run,
    launch_counts.launch_id,
    -- node_id: The kernel's node in `calltree`; NULL if unmatched.
    CASE WHEN launch_counts.match != 'unmatched' THEN kernel_counts.node_id END AS node_id,
    -- path: The call tree's path; the NVTX path where none fits.
    launch_counts.path,
    _derived.region_of(launch_counts.path) AS region,
    -- match: `exact`, `partial` (one tool saw more ranges), `inferred` (from the main thread), `nvtx` or `unmatched`.
    launch_counts.match
FROM _derived.launch_counts
INNER JOIN _derived.kernel_counts USING (run, path, name_id);
