-- One row per kernel and path in a run, whether the report, the call tree or both have it.
CREATE VIEW kernels AS
SELECT
    run,
    path,
    region,
    kernel,
    signature,
    -- launches: Launches that Nsight Compute profiled. In a run without a report, those that the call tree counted.
    launches,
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
    device
FROM _derived.kernel_sums;
