-- One row per node, rank and metric: the numbers that Caliper recorded, under its names and in its units.
CREATE VIEW node_metrics AS
SELECT
    run,
    node_id,
    rank,
    -- metric: Caliper's alias for it, or else its name.
    metric,
    -- value: Merged over the node's records; NULL if they differ and cannot be merged.
    value
FROM _derived.node_values;
