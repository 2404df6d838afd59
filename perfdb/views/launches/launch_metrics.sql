-- One row per launch and metric. Device attributes are in `device_attributes`.
CREATE VIEW launch_metrics AS
SELECT
    launch_values.run,
    launch_values.launch_id,
    -- metric: Nsight Compute's name for it; `Section: Label` for a printed label that maps to none.
    metric_rules.metric,
    -- value: Its number, in base units; NULL if it has only text or instances.
    launch_values.value,
    texts.text,
    -- unit: Such as `ns`, `byte/s` or `%`. Reports do not store units, so this follows from the name.
    metric_rules.unit
FROM _derived.launch_values
INNER JOIN _derived.metric_rules USING (metric_id)
LEFT JOIN _facts.texts USING (text_id);
