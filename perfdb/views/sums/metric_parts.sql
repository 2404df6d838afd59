-- One row per kernel at a path and metric, with all that any merge rule needs, in a form that merges again.
CREATE VIEW _derived.metric_parts AS
WITH weighted AS (
    SELECT
        run,
        launch_counts.place_id,
        launch_counts.duration_ns,
        launch_values.value,
        metric_rules.metric,
        launch_counts.weights[metric_rules.weight_place] AS weight
    FROM _derived.launch_values
    INNER JOIN _derived.metric_rules USING (metric_id)
    LEFT JOIN _derived.launch_counts USING (run, launch_id)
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
