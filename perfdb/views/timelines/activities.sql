-- One row per kernel, graph or copy in a timeline, with its path and its times.
CREATE VIEW _derived.activities AS
SELECT
    placed.*,
    paths.path,
    _derived.region_of(paths.path) AS region,
    placed.end_ns - placed.start_ns AS duration_ns,
    placed.api_end_ns - placed.api_start_ns AS api_ns,
    _derived.headroom(placed.start_ns, placed.api_end_ns) AS queue_ns,
    apis.text AS api,
    operators.text AS operator
FROM _derived.placed_activities AS placed
INNER JOIN _facts.paths USING (file_id, path_id)
LEFT JOIN _facts.texts AS apis ON placed.api_id = apis.text_id
LEFT JOIN _facts.texts AS operators ON placed.operator_id = operators.text_id;
