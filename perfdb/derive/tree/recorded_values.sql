-- The metrics that such a tree has besides its times.
-- Needs: derive/helpers, derive/tree/nodes, derive/tree/records
-- When: tree_records

-- One row per node, rank and metric that a call tree recorded.
CREATE TABLE _derived.node_values AS
WITH placed AS (
    SELECT records.*, nodes.node_id
    FROM records
    INNER JOIN _derived.nodes
        ON (records.run = nodes.run AND records.path = nodes.path AND records.apis = nodes.apis)
        AND records.name_id IS NOT DISTINCT FROM nodes.name_id
)

SELECT
    placed.run,
    placed.node_id,
    placed.rank,
    record_values.metric,
    CASE any_value(record_values.merge_rule)
        WHEN 'sum' THEN sum(record_values.value)
        WHEN 'min' THEN min(record_values.value)
        WHEN 'max' THEN max(record_values.value)
        ELSE _derived.common(record_values.value)
    END AS value
FROM _facts.record_values
INNER JOIN placed USING (file_id, position)
GROUP BY placed.run, placed.node_id, placed.rank, record_values.metric;
