-- One row per thing that `compare` can time: a kernel, other GPU work such as a copy, or a region's own CPU time.
CREATE VIEW _derived.comparable AS
SELECT
    run,
    path,
    'kernel' AS kind,
    kernel,
    signature,
    hash(kernel_names.skeleton_id, kernel_names.parameters_id) AS spelling_id,
    kernel_names.scopes,
    -- What the rules of `findings` could not look at.
    [
        sm_busy_ns IS NULL, global_requests IS NULL, bank_conflicts IS NULL, l1_local_transactions IS NULL,
        active_instructions IS NULL, atomic_busy_ns IS NULL, occupied_ns IS NULL, fp64_busy_ns IS NULL
    ]::VARCHAR AS blind_spots,
    sampled,
    profiled_launches,
    calltree_launches,
    calltree_gpu_time_s * 1e9 AS calltree_ns,
    duration_ns AS ncu_ns,
    warp_instructions,
    l1_transactions,
    l2_transactions,
    dram_transactions
FROM _derived.kernel_sums
INNER JOIN _facts.kernel_names USING (name_id, signature)

UNION ALL BY NAME

SELECT
    run,
    path,
    'copy' AS kind,
    name AS kernel,
    name AS signature,
    hash(name) AS spelling_id,
    sum(calls) AS calltree_launches,
    sum(gpu_time_s) * 1e9 AS calltree_ns
FROM _derived.other_work
WHERE gpu_time_s > 0
GROUP BY ALL

UNION ALL BY NAME

SELECT run, path, 'cpu' AS kind, sum(cpu_time_s) * 1e9 AS cpu_ns
FROM _derived.other_work
WHERE cpu_time_s IS NOT NULL
GROUP BY ALL;
