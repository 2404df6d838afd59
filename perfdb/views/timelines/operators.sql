-- PyTorch's operators, with their work as modelled from their shapes.
-- Needs: derive/counts/tables, derive/helpers, derive/paths, derive/timeline/operators, derive/timeline/placing
-- Needs: derive/tree/nodes, views/rooflines/ceilings, views/rooflines/flop, views/timelines/budget
-- Needs: views/timelines/events

-- `operator_sums` with the least time that its work could take. FP32 is set against TF32's roof if it beats its own.
CREATE VIEW _derived.operator_work AS
WITH roofs AS (
    SELECT run, any_value(nominal_roof) AS roof FROM _derived.roofs GROUP BY run HAVING count(*) = 1
)

SELECT
    operator_sums.*,
    CASE
        WHEN precision = 'fp32' THEN CASE WHEN calls * flops / gpu_ns > roof['fp32'] OR on_tensor_cores
            THEN 'tensor_tf32' ELSE 'fp32' END
        WHEN precision = 'fp64' AND roof['tensor_fp64'] IS NULL THEN 'fp64'
        ELSE 'tensor_' || precision
    END AS roof_name,
    calls * flops / roof[roof_name] AS compute_ns,
    calls * bytes / roof['dram_bandwidth'] AS memory_ns
FROM _derived.operator_sums
LEFT JOIN roofs USING (run);

-- One row per path, PyTorch operator that launched GPU work, and input shapes. Ranks add up.
-- FLOPs and bytes are modelled, for matrix products, attention and convolutions; they need `record_shapes=True`.
-- Other columns: timeline_kernels
CREATE VIEW operators AS
SELECT
    run,
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    -- operator: The innermost operator around the launches.
    texts.text AS operator,
    -- shapes: Its tensors' sizes.
    shapes,
    -- precision: The roof that it is set against.
    roof_name AS precision,
    -- calls: How often it launched anything.
    nullif(sum(work.calls), 0)::BIGINT AS calls,
    -- launches: Its kernel launches.
    sum(work.launches)::BIGINT AS launches,
    -- gpu_time_s: The time of its kernels and copies.
    _derived.total(gpu_ns) / 1e9 AS gpu_time_s,
    -- flops: The operations that the shapes call for, over all calls. A causal mask halves attention's.
    _derived.total(work.calls * work.flops) AS flops,
    -- bytes: Its operands and result, once each, over all calls.
    _derived.total(work.calls * work.bytes) AS bytes,
    -- is_modelled: True where `flops` is known; it is never measured.
    count(work.flops) > 0 AS is_modelled,
    -- gflops: `flops` over its GPU time, in GFLOP/s.
    _derived.ratio(sum(work.calls * work.flops), _derived.total(gpu_ns)) AS gflops,
    -- intensity: `flops` over `bytes`.
    _derived.ratio(sum(work.calls * work.flops), sum(work.calls * work.bytes)) AS intensity,
    -- pct_of_peak: `gflops` against the roof of its precision, at boost clocks.
    100 * _derived.ratio(sum(compute_ns), _derived.total(gpu_ns)) AS pct_of_peak,
    -- bound_by: `dram` or its precision, whichever roof is lower at its intensity.
    _derived.largest([roof_name, 'dram'], [sum(compute_ns), sum(memory_ns) + 0 * sum(compute_ns)]) AS bound_by,
    -- pct_of_roof: `gflops` against that roof. Caches can take it above 100.
    100 * _derived.ratio(greatest(sum(compute_ns), sum(memory_ns)) + 0 * sum(compute_ns), _derived.total(gpu_ns))
        AS pct_of_roof
FROM _derived.operator_work AS work
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
INNER JOIN _facts.texts ON operator_id = texts.text_id
GROUP BY run, _derived.folded(paths.path), texts.text, shapes, roof_name;

-- One row per rank and step of a timeline.
-- Other columns: step_budget
CREATE VIEW steps AS
SELECT
    run,
    rank,
    step,
    -- duration_ns: Its part of `step_budget`, on the GPU where that is longest.
    spans.duration_ns,
    -- flops: The modelled FLOPs of its `operators`.
    work.flops,
    -- pct_of_peak: The time that those need at peak, as a share of the step's on all the rank's GPUs.
    100 * _derived.ratio(work.compute_ns, spans.gpu_ns) AS pct_of_peak
FROM (
    SELECT run, rank, step, max(device_ns)::BIGINT AS duration_ns, sum(device_ns) AS gpu_ns
    FROM (SELECT run, rank, step, device, sum(duration_ns) AS device_ns FROM step_budget GROUP BY ALL) AS devices
    GROUP BY ALL
) AS spans
LEFT JOIN (
    SELECT run, rank, step, sum(calls * flops) AS flops, sum(compute_ns) AS compute_ns FROM _derived.operator_work
        GROUP BY ALL
) AS work USING (run, rank, step);

-- One row per operator at a path, and per kernel or copy there. Those that no operator launched have none.
CREATE VIEW _derived.operator_nodes AS
WITH leaves AS (
    SELECT
        run, path, operator, replace(activity, 'graph', 'kernel') AS kind,
        signature, coalesce(kernel, text) AS name, count(*) FILTER (kind = 'kernel') AS launches_inclusive,
        sum(duration_ns) / 1e9 AS gpu_time_inclusive_s
    FROM _derived.activities
    LEFT JOIN _derived.kernel_labels USING (run, name_id)
    LEFT JOIN _facts.kernel_names USING (name_id)
    LEFT JOIN _facts.texts ON name_id = text_id
    GROUP BY run, activities.path, operator, activity, signature, kernel, text
)

SELECT * FROM leaves
UNION ALL BY NAME
SELECT
    run, path, operator, 'operator' AS kind, operator AS name,
    sum(launches_inclusive)::BIGINT AS launches_inclusive, sum(gpu_time_inclusive_s) AS gpu_time_inclusive_s
FROM leaves
WHERE operator IS NOT NULL
GROUP BY run, path, operator;

-- `_derived.tree_rows` with each operator as a region around its kernels and copies.
CREATE VIEW _derived.operator_tree_rows AS
WITH leaves AS (
    SELECT * EXCLUDE (operator) REPLACE (CASE WHEN operator IS NULL THEN path
        ELSE list_append(path, operator) END AS path)
    FROM _derived.operator_nodes
    WHERE kind != 'operator'
)

SELECT * FROM leaves
UNION ALL BY NAME
SELECT
    run, above AS path, 'region' AS kind, coalesce(above[-1], '(root)') AS name,
    sum(launches_inclusive)::BIGINT AS launches_inclusive, sum(gpu_time_inclusive_s) AS gpu_time_inclusive_s
FROM (SELECT *, unnest(_derived.prefixes(path)) AS above FROM leaves) AS below
GROUP BY run, above;

-- The modelled `operators` in the columns of `flop_roofline`, for runs that have no counters.
CREATE VIEW _derived.operator_roofline AS
SELECT * FROM flop_roofline WHERE FALSE
UNION ALL BY NAME
SELECT
    run, path, region, replace(operator, 'aten::', '') || ' '
        || shapes AS kernel, kernel AS signature, calls AS launches, precision, flops,
    gflops,
    1e9 * gpu_time_s AS duration_ns, intensity AS dram_intensity, pct_of_roof,
    replace(bound_by, precision, 'compute') AS bound_by, device, []::VARCHAR[] AS substitutes
FROM operators
LEFT JOIN (SELECT run, any_value(device) AS device FROM _derived.devices GROUP BY run) AS models USING (run)
WHERE is_modelled;
