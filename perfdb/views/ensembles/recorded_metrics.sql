-- One row per region and metric that Caliper recorded for the region itself: its mean over ranks, or the extreme.
CREATE VIEW _derived.recorded_metrics AS
WITH by_path AS (
    SELECT
        run,
        nodes.path,
        node_values.metric,
        CASE
            WHEN regexp_matches(node_values.metric, '^(min#|Min )') THEN min(node_values.value)
            WHEN regexp_matches(node_values.metric, '^(max#|Max )') THEN max(node_values.value)
            ELSE avg(node_values.value)
        END AS value
    FROM _derived.node_values
    INNER JOIN _derived.nodes USING (run, node_id)
    WHERE nodes.kind = 'region'
    GROUP BY run, nodes.path, node_values.metric
)

SELECT
    run,
    _derived.folded(by_path.path) AS path,
    _derived.region_of(_derived.folded(by_path.path)) AS region,
    NULL::BOOLEAN AS sampled,
    metric,
    CASE WHEN count(*) = 1 THEN any_value(value) END AS value  -- folded regions have no known merge rule
FROM by_path
GROUP BY ALL;
