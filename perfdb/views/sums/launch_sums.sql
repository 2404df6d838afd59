-- One row per launch, in the shape of `kernel_sums`.
CREATE VIEW _derived.launch_sums AS
SELECT
    run,
    launch_counts.launch_id,
    launch_counts.ordinal,
    launch_counts.path,
    _derived.region_of(launch_counts.path) AS region,
    kernel_labels.kernel,
    kernel_names.signature,
    1::BIGINT AS launches,
    launch_counts.* EXCLUDE (run, launch_id, ordinal, path),
    NULL::DOUBLE AS comparable_calltree_ns
FROM _derived.launch_counts
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id);
