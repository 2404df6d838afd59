-- Where a timeline's wall-clock time goes.
-- Needs: derive/helpers, derive/paths, derive/timeline/claims, derive/timeline/gaps, derive/timeline/placing

-- One row per rank, GPU and category. They add up to the time from that GPU's first event to its last.
-- Other columns: timeline_kernels
CREATE VIEW time_budget AS
SELECT
    run,
    rank,
    device,
    -- category: `compute`, `communication`, `copy` (with memsets) or `idle`. Where they overlap, the earlier counts.
    categories.category,
    -- duration_ns: Its time.
    coalesce(sum(duration_ns) FILTER (budget.category = categories.category), 0)::BIGINT AS duration_ns,
    -- pct: Its share of the four.
    100 * coalesce(sum(duration_ns) FILTER (budget.category = categories.category), 0) / sum(duration_ns) AS pct
FROM _derived.budget
CROSS JOIN (VALUES ('compute'), ('communication'), ('copy'), ('idle')) AS categories (category)
GROUP BY run, rank, device, categories.category;

-- One row per region and row of `time_budget`, without the regions inside.
-- GPU work counts where it was launched, a gap where the host was.
-- Other columns: time_budget, calltree
CREATE VIEW region_budget AS
SELECT
    run, rank, device, _derived.folded(paths.path) AS path, _derived.region_of(_derived.folded(paths.path)) AS region,
    category, sum(duration_ns)::BIGINT AS duration_ns
FROM _derived.budget
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
GROUP BY ALL;

-- One row per step and row of `time_budget`.
-- GPU work counts in the step that launched it, and a gap with the work that ends it.
-- Other columns: time_budget
CREATE VIEW step_budget AS
SELECT
    run,
    rank,
    device,
    -- step: PyTorch's `ProfilerStep` number, or else the count, from 0, of the longest region that repeats.
    step,
    category,
    sum(duration_ns)::BIGINT AS duration_ns
FROM _derived.budget
WHERE step IS NOT NULL
GROUP BY ALL;

-- One row per gap in which a process has nothing running on a GPU.
-- Other columns: step_budget, calltree
CREATE VIEW gpu_gaps AS
SELECT
    run,
    rank,
    device,
    step,
    -- start_ns: When it began, on its file's own clock.
    start_ns,
    -- duration_ns: How long it lasted.
    duration_ns,
    -- cause: What took most of it: a finding's name, `communication`, `queued`, `slow_call` or `profiler`.
    cause,
    -- path: Where the host was; for a short gap, where the next event was launched.
    _derived.folded(paths.path) AS path,
    _derived.region_of(_derived.folded(paths.path)) AS region,
    -- api: The call behind the cause.
    apis.text AS api,
    -- operator: The outermost PyTorch operator that was running halfway through.
    operators.text AS operator
FROM _derived.idle_gaps
INNER JOIN _derived.timeline_paths AS paths USING (run, file_id, path_id)
LEFT JOIN _facts.texts AS apis ON api_id = apis.text_id
LEFT JOIN _facts.texts AS operators ON operator_id = operators.text_id;

-- `_derived.budget` over all steps, without the GPUs that are used only briefly, and with the number of the others.
CREATE VIEW _derived.major_budget AS
SELECT *, count(DISTINCT [rank, device]) OVER (PARTITION BY run) AS gpus
FROM (
    SELECT * FROM (
        SELECT
            run, rank, device, file_id, path_id, category, sum(duration_ns)::BIGINT AS duration_ns,
            sum(sum(budget.duration_ns)) OVER (PARTITION BY run, rank, device) AS lane_ns
        FROM _derived.budget
        GROUP BY run, rank, device, file_id, path_id, category
    )
        AS parts
    QUALIFY _derived.is_major(lane_ns, max(lane_ns) OVER (PARTITION BY run))
) AS major;

-- One row per run: the budget of its average GPU.
CREATE VIEW _derived.mean_budget AS
SELECT
    run,
    gpus,
    sum(duration_ns) / gpus AS span_ns,
    100 * sum(duration_ns) FILTER (category = 'compute') / sum(duration_ns) AS compute,
    100 * sum(duration_ns) FILTER (category = 'communication') / sum(duration_ns) AS communication,
    100 * sum(duration_ns) FILTER (category = 'copy') / sum(duration_ns) AS copy,
    100 * sum(duration_ns) FILTER (category = 'idle') / sum(duration_ns) AS idle
FROM _derived.major_budget
GROUP BY run, gpus;
