-- One row per node that is no kernel. As a CTE that is read twice, it would be made for every run.
CREATE VIEW _derived.other_work AS
SELECT run, _derived.folded(nodes.path) AS path, nodes.* EXCLUDE (run, path), coalesce(texts.text, 'other') AS name
FROM _derived.nodes
LEFT JOIN _facts.texts ON nodes.name_id = texts.text_id
WHERE nodes.kind != 'kernel';
