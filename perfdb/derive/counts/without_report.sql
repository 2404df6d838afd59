-- The kernels of runs that have only a call tree.
-- Needs: derive/helpers, derive/loading, derive/tree/nodes
-- Fills: derive/counts/kernels

INSERT INTO _derived.kernel_counts BY NAME
SELECT
    run, path, name_id, hash(path, name_id) AS place_id, min(node_id) AS node_id, FALSE AS other_execution,
    sum(gpu_time_s) AS calltree_gpu_time_s, _derived.total(calls)::BIGINT AS calltree_launches
FROM _derived.nodes
WHERE kind = 'kernel' AND run IN (SELECT loading.run FROM loading GROUP BY ALL HAVING bool_and(role != 'report'))
GROUP BY run, path, name_id
ORDER BY run, node_id;
