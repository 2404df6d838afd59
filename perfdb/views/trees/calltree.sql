-- One row per node of a run's call tree. Node 0 is the root. Times add up over ranks.
CREATE VIEW calltree AS
SELECT
    run,
    -- node_id: Unique in the run; parents come before their children.
    nodes.node_id,
    -- parent_id: The parent's `node_id`; NULL for the root.
    nodes.parent_id,
    -- kind: `region`, `api`, `kernel` or `memory`.
    nodes.kind,
    -- name: The region's or API call's name, the kernel's signature, or the kind of copy.
    CASE nodes.kind
        WHEN 'region' THEN coalesce(nodes.path[-1], '(root)')
        WHEN 'api' THEN nodes.apis[-1]
        WHEN 'kernel' THEN kernel_names.signature
        ELSE texts.text
    END AS name,
    -- kernel: The kernel's short name, unique in the run.
    kernel_labels.kernel,
    -- path: The names of the regions around it, outermost first: a region's identity. API calls are no part of it.
    nodes.path,
    -- region: `path` joined with `/`, for reading and globs.
    _derived.region_of(nodes.path) AS region,
    -- calls: How often it ran, where the tree counts that.
    nodes.calls,
    -- cpu_time_s: CPU time in the node itself.
    nodes.cpu_time_s,
    -- gpu_time_s: GPU time of the node itself; NULL for a node that only holds others.
    nodes.gpu_time_s,
    -- cpu_time_inclusive_s: CPU time in the node and all below it.
    nodes.cpu_time_inclusive_s,
    -- gpu_time_inclusive_s: GPU time of the node and all below it.
    nodes.gpu_time_inclusive_s,
    -- ranks: How many ranks recorded it; NULL in a summary over ranks.
    nodes.ranks,
    -- cpu_time_min_s: The least inclusive CPU time of those ranks.
    nodes.cpu_time_min_s,
    -- cpu_time_mean_s: Their mean inclusive CPU time.
    nodes.cpu_time_mean_s,
    -- cpu_time_max_s: Their greatest inclusive CPU time.
    nodes.cpu_time_max_s,
    -- gpu_time_min_s: Their least inclusive GPU time.
    nodes.gpu_time_min_s,
    -- gpu_time_mean_s: Their mean inclusive GPU time.
    nodes.gpu_time_mean_s,
    -- gpu_time_max_s: Their greatest inclusive GPU time.
    nodes.gpu_time_max_s
FROM _derived.nodes
LEFT JOIN _derived.kernel_labels USING (run, name_id)
LEFT JOIN _facts.kernel_names ON nodes.name_id = kernel_names.name_id
LEFT JOIN _facts.texts ON nodes.name_id = texts.text_id;
