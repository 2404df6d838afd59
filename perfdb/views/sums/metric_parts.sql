-- One row per kernel at a path and metric, with all that any merge rule needs, in a form that merges again.
CREATE VIEW _derived.metric_parts AS
WITH weights AS (
    SELECT launch_values.run, launch_values.launch_id, metrics.metric AS weight_metric, launch_values.value AS weight
    FROM _derived.launch_values
    INNER JOIN _facts.metrics USING (metric_id)
    WHERE regexp_matches(
        metrics.metric,
        '^gpc__cycles_elapsed.max$|__cycles_active.avg$|^smsp__inst_(executed|issued).sum$|__t_sectors\w*.sum$'
    )
)

SELECT
    run,
    launch_values.path,
    launch_values.name_id,
    metric_rules.metric,
    any_value(metric_rules.unit) AS unit,
    any_value(metric_rules.merge_rule) AS merge_rule,
    count(*) AS launches,
    sum(launch_values.value) AS total,
    min(launch_values.value) AS lowest,
    max(launch_values.value) AS highest,
    _derived.total(launch_values.value * weights.weight) AS weighted,
    sum(weights.weight) AS weight,
    _derived.total(launch_values.value * launch_values.duration_ns) AS timed,
    sum(launch_values.duration_ns) AS duration_ns
FROM _derived.launch_values
INNER JOIN _derived.metric_rules USING (metric_id)
LEFT JOIN weights USING (run, launch_id, weight_metric)
WHERE launch_values.value IS NOT NULL
GROUP BY run, launch_values.path, launch_values.name_id, metric_rules.metric;
