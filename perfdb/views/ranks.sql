-- Regions, rank by rank.
-- Needs: derive/helpers, derive/paths, derive/totals, derive/tree/nodes

-- Unknown if any part is, rather than smaller.
CREATE MACRO _derived.seconds_where(ns, counts) AS _derived.total(CASE WHEN counts THEN ns END, counts) / 1e9;

-- One row per rank and region of a call tree: the times that `regions` adds up.
-- Other columns: regions, timeline_kernels
CREATE VIEW rank_regions AS
WITH below AS (
    SELECT * EXCLUDE (path), len(timed_work.path) AS own_depth,
        unnest(_derived.prefixes(_derived.folded(timed_work.path))) AS path
    FROM _derived.timed_work
    WHERE rank IS NOT NULL AND clock != 'ncu'
)

SELECT
    run,
    rank,
    path,
    _derived.region_of(path) AS region,
    sum(launches) FILTER (clock = 'calltree' AND kind = 'kernel')::BIGINT AS launches_inclusive,
    _derived.seconds_where(time_ns, clock = 'calltree' AND own_depth = len(path)) AS gpu_time_s,
    _derived.seconds_where(time_ns, clock = 'calltree') AS gpu_time_inclusive_s,
    _derived.seconds_where(time_ns, clock = 'calltree' AND kind = 'kernel') AS kernel_time_inclusive_s,
    _derived.seconds_where(time_ns, clock = 'calltree' AND kind = 'copy') AS copy_time_inclusive_s,
    sum(time_ns) FILTER (clock = 'cpu' AND own_depth = len(path)) / 1e9 AS cpu_time_s,
    sum(time_ns) FILTER (clock = 'cpu') / 1e9 AS cpu_time_inclusive_s
FROM below
GROUP BY ALL;

-- `_derived.tree_rows` for each rank.
CREATE VIEW _derived.rank_tree_rows AS
SELECT *, 'region' AS kind, coalesce(path[-1], '(root)') AS name FROM rank_regions
UNION ALL BY NAME
SELECT
    run, rank, _derived.folded(timed_work.path) AS path, replace(kind, 'copy', 'memory') AS kind, signature,
    coalesce(kernel, text, 'other') AS name,
    sum(launches) FILTER (kind = 'kernel')::BIGINT AS launches_inclusive,
    _derived.total(time_ns) / 1e9 AS gpu_time_s,
    gpu_time_s AS gpu_time_inclusive_s
FROM _derived.timed_work
LEFT JOIN _derived.kernel_labels USING (run, name_id)
LEFT JOIN _facts.kernel_names USING (name_id)
LEFT JOIN _facts.texts ON name_id = text_id
WHERE clock = 'calltree' AND rank IS NOT NULL
GROUP BY run, rank, _derived.folded(timed_work.path), timed_work.kind, signature, kernel, text;
