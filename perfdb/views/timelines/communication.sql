-- Communication between ranks.
-- Needs: derive/helpers, derive/paths, derive/timeline/collectives, derive/timeline/gaps, derive/timeline/placing

-- One row per rank and GPU that ran communication kernels.
-- Other columns: timeline_kernels
CREATE VIEW communication_overlap AS
SELECT
    run,
    rank,
    device,
    -- communication_ns: The time in which any of them ran.
    sum(duration_ns + hidden_ns)::BIGINT AS communication_ns,
    -- exposed_ns: The part in which no other kernel did.
    sum(duration_ns)::BIGINT AS exposed_ns,
    -- overlap_pct: The share in which one did.
    100 * _derived.ratio(sum(hidden_ns), communication_ns) AS overlap_pct
FROM _derived.budget
WHERE category = 'communication'
GROUP BY ALL;

-- One row per rank and collective of NCCL, RCCL, gloo or MPI. Ranks are matched by `name`, `process_group` and
-- `position`.
-- Other columns: timeline_kernels
CREATE VIEW collectives AS
SELECT
    run,
    rank,
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    -- name: The operation.
    name,
    -- process_group: PyTorch's name for the group, where the trace has it.
    process_group,
    -- position: Its number among the rank's collectives of that name and group, from 0.
    position,
    -- ranks: How many ranks recorded it.
    ranks,
    start_ns,
    duration_ns,
    -- transfer_ns: Its shortest duration on any rank. NULL for one rank, or if the ranks recorded different numbers.
    transfer_ns,
    -- wait_ns: How long this rank waited for the last: `duration_ns` less `transfer_ns`.
    duration_ns - transfer_ns AS wait_ns,
    -- skew_ns: The longest wait of any rank.
    max(duration_ns - transfer_ns) OVER (PARTITION BY run, name, process_group, position) AS skew_ns,
    -- bytes: The size of its message, where the trace has it.
    bytes,
    -- algorithm_gb_per_s: `bytes` over `transfer_ns`.
    _derived.ratio(bytes, transfer_ns) AS algorithm_gb_per_s,
    -- bus_gb_per_s: That, times 2(n-1)/n for all-reduce and (n-1)/n for all-gather, reduce-scatter and all-to-all.
    algorithm_gb_per_s * CASE
        WHEN regexp_matches(name, '(?i)all_?reduce') THEN 2 - 2 / coalesce(group_size, ranks)
        WHEN regexp_matches(name, '(?i)all_?gather|reduce_?scatter|all_?to_?all')
            THEN 1 - 1 / coalesce(group_size, ranks)
        ELSE 1
    END AS bus_gb_per_s
FROM _derived.collective_calls
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id);
