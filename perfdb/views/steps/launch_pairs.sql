-- One row per launch of a second look and its twin in the first: the same path, kernel and occurrence.
-- Where the counts differ, one side is NULL. That, or another launch configuration, refuses the load.
WITH numbered AS (
    SELECT
        loading.run,
        loading.lane,
        loading.look,
        launches.file_id,
        launches.ordinal,
        launches.name_id,
        launches.grid_size,
        launches.block_size,
        paths.path,
        kernel_names.skeleton_id,
        row_number() OVER (
            PARTITION BY launches.file_id, paths.path, kernel_names.skeleton_id
            ORDER BY kernel_names.parameters_id, launches.ordinal
        ) AS occurrence
    FROM _facts.launches
    INNER JOIN loading USING (file_id)
    INNER JOIN _facts.paths USING (file_id, path_id)
    INNER JOIN _facts.kernel_names USING (name_id)
),

expected AS (
    SELECT numbered.* REPLACE (others.look AS look), others.file_id AS other_file_id
    FROM numbered
    INNER JOIN loading AS others USING (run, lane)
    WHERE numbered.look = 1 AND others.look > 1 AND others.role = 'report'
),

found AS (
    SELECT * FROM numbered WHERE look > 1
)

SELECT
    run,
    look,
    path,
    coalesce(expected.name_id, found.name_id) AS name_id,
    expected.file_id,
    expected.ordinal,
    coalesce(expected.other_file_id, found.file_id) AS other_file_id,
    found.ordinal AS other_ordinal,
    expected.grid_size != found.grid_size OR expected.block_size != found.block_size AS is_resized
FROM expected
FULL JOIN found USING (run, lane, look, path, skeleton_id, occurrence)
