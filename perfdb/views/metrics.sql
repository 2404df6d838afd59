-- Every recorded metric: by launch, and merged by its own rule.
-- Needs: derive/counts/kernels, derive/counts/tables, derive/helpers, derive/join/extra_reports, derive/join/places
-- Needs: derive/paths, views/sums

-- One row per launch and metric, from all its reports.
CREATE VIEW _derived.launch_values AS
SELECT run, _derived.launch_id(file_id, ordinal) AS launch_id, metric_id, value, text_id
FROM _facts.metric_values
INNER JOIN _derived.first_reports USING (file_id)
UNION ALL
SELECT run, _derived.launch_id(file_id, ordinal) AS launch_id, metric_id, value, text_id FROM _derived.borrowed_values;

-- One row per launch and metric. Device attributes are in `device_attributes`.
-- Other columns: launches
CREATE VIEW launch_metrics AS
SELECT
    launch_values.run,
    launch_values.launch_id,
    -- metric: Nsight Compute's name for it; `Section: Label` for a printed label that maps to none.
    metric_rules.metric,
    -- value: Its number, in base units; NULL if it has only text or instances.
    launch_values.value,
    -- text: Its text; also the exact digits of an integer too large for `value`.
    texts.text,
    -- unit: Such as `ns`, `byte/s` or `%`. Reports do not store units, so this follows from the name.
    metric_rules.unit
FROM _derived.launch_values
INNER JOIN _derived.metric_rules USING (metric_id)
LEFT JOIN _facts.texts USING (text_id);

-- One row per kernel at a path and metric, with all that any merge rule needs, in a form that merges again.
CREATE VIEW _derived.metric_parts AS
WITH weighted AS (
    SELECT
        run,
        launch_places.place_id,
        launch_counts.duration_ns,
        launch_values.value,
        metric_rules.metric,
        launch_weights.weights[metric_rules.weighted_by] AS weight
    FROM _derived.launch_values
    INNER JOIN _derived.metric_rules USING (metric_id)
    LEFT JOIN _derived.launch_places USING (run, launch_id)
    LEFT JOIN _derived.launch_counts USING (run, launch_id)
    LEFT JOIN _derived.launch_weights USING (run, launch_id)
    WHERE launch_values.value IS NOT NULL
),

parts AS (
    SELECT
        run,
        place_id,
        metric,
        count(*) AS launches,
        sum(value) AS total,
        min(value) AS lowest,
        max(value) AS highest,
        _derived.total(value * weighted.weight) AS weighted,
        sum(weighted.weight) AS weight,
        _derived.total(value * weighted.duration_ns) AS timed,
        sum(weighted.duration_ns) AS duration_ns
    FROM weighted
    GROUP BY run, place_id, metric
)

SELECT parts.*, kernel_counts.path, kernel_counts.name_id, metric_rules.unit, metric_rules.merge_rule
FROM parts
LEFT JOIN _derived.kernel_counts USING (run, place_id)
LEFT JOIN _derived.metric_rules USING (metric);

-- Merges `metric_parts` up to each kernel, or to each region above it.
CREATE MACRO _derived.merged_metrics(by_region) AS TABLE
WITH parts AS (
    SELECT
        * EXCLUDE (path, name_id),
        unnest(CASE
            WHEN by_region THEN _derived.prefixes(_derived.folded(metric_parts.path))
            ELSE [_derived.folded(metric_parts.path)]
        END) AS path,
        CASE WHEN NOT by_region THEN metric_parts.name_id END AS name_id
    FROM _derived.metric_parts
)

SELECT
    run,
    path,
    name_id,
    metric,
    any_value(unit) AS unit,
    sum(launches)::BIGINT AS measured_launches,
    min(lowest) AS min_value,
    max(highest) AS max_value,
    _derived.ratio(_derived.total(weighted), sum(weight)) AS weighted_mean,
    CASE
        WHEN any_value(merge_rule) = 'weighted mean' AND weighted_mean IS NULL THEN 'time-weighted mean'
        ELSE any_value(merge_rule)
    END AS merged_by,
    CASE
        WHEN merged_by = 'sum' THEN sum(total)
        WHEN merged_by = 'min' OR min_value = max_value THEN min_value
        WHEN merged_by = 'max' THEN max_value
        WHEN merged_by = 'weighted mean' THEN weighted_mean
        WHEN merged_by = 'time-weighted mean' THEN _derived.ratio(_derived.total(timed), sum(duration_ns))
    END AS value
FROM parts
GROUP BY run, path, name_id, metric;

-- One row per kernel, path and numeric metric, merged over launches by the metric's own rule.
-- Other columns: kernels, launch_metrics
CREATE VIEW kernel_metrics AS
SELECT
    run,
    path,
    kernel_sums.region,
    kernel_sums.kernel,
    kernel_sums.signature,
    kernel_sums.launches,
    kernel_sums.duration_ns,
    kernel_sums.calltree_gpu_time_s,
    kernel_sums.sampled,
    -- metric: Nsight Compute's name for it.
    merged.metric,
    -- value: The merged value. NULL for a setting that differs between the launches, or a sum that some lack.
    CASE WHEN merged.merged_by != 'sum' OR merged.measured_launches = kernel_sums.launches THEN merged.value END
        AS value,
    merged.unit,
    -- merged_by: `sum`, `min`, `max`, `constant`, `weighted mean` (by its denominator) or `time-weighted mean`.
    merged.merged_by,
    -- min_value: The least value of any launch.
    merged.min_value,
    -- max_value: The greatest value of any launch.
    merged.max_value,
    -- measured_launches: How many of the launches have this metric.
    merged.measured_launches
FROM _derived.merged_metrics(FALSE) AS merged
INNER JOIN _derived.kernel_sums USING (run, path, name_id);

-- One row per region and numeric metric, merged over the launches at or below it as in `kernel_metrics`.
-- Other columns: regions, kernel_metrics
CREATE VIEW region_metrics AS
SELECT
    run,
    path,
    region_sums.region,
    region_sums.depth,
    region_sums.is_leaf,
    region_sums.sampled,
    merged.metric,
    -- value: The merged value. NULL for a sum that would not be the total, since launches were skipped or lack it.
    CASE
        WHEN merged.merged_by != 'sum' THEN merged.value
        WHEN region_sums.sampled IS NOT TRUE AND merged.measured_launches = region_sums.launches THEN merged.value
    END AS value,
    merged.unit,
    merged.merged_by,
    merged.min_value,
    merged.max_value,
    merged.measured_launches
FROM _derived.merged_metrics(TRUE) AS merged
INNER JOIN _derived.region_sums USING (run, path);
