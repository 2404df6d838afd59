-- Pairs the launches of a rank's extra reports with those of its first.
-- Needs: derive/helpers, derive/loading
-- When: extra_report

-- One row per launch of an extra report and its twin in the first: the same path, kernel and occurrence.
-- Where the counts differ, one side is NULL.
CREATE TABLE _derived.launch_pairs AS
WITH numbered AS (
    SELECT
        loading.run,
        coalesce(loading.rank, 0) AS rank,
        loading.is_extra,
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
    SELECT numbered.*, extra.file_id AS other_file_id
    FROM numbered
    INNER JOIN loading AS extra ON numbered.run = extra.run AND numbered.rank = coalesce(extra.rank, 0)
    WHERE extra.is_extra AND NOT numbered.is_extra
),

found AS (
    SELECT *, file_id AS other_file_id FROM numbered WHERE is_extra
)

SELECT
    run,
    path,
    coalesce(expected.name_id, found.name_id) AS name_id,
    expected.file_id,
    expected.ordinal,
    other_file_id,
    found.ordinal AS other_ordinal,
    expected.grid_size != found.grid_size OR expected.block_size != found.block_size AS is_resized
FROM expected
FULL JOIN found USING (run, other_file_id, path, skeleton_id, occurrence);

-- Refuses the load.
SELECT format(
    '{} does not hold the same launches as the run''s other report ({} of {} in {}); give each its own --run, '
    || 'add --ranks if they are ranks of one job, or --replace to keep only the new files',
    loading.file,
    CASE
        WHEN count(ordinal) = count(other_ordinal) THEN 'another grid or block size'
        ELSE format('{} against {}', count(other_ordinal), count(ordinal))
    END,
    labels[1],
    _derived.place_of(path)
)
FROM _derived.launch_pairs
INNER JOIN loading ON other_file_id = loading.file_id
INNER JOIN _facts.kernel_names USING (name_id)
GROUP BY loading.file, labels, name_id, path
HAVING count(ordinal) != count(other_ordinal) OR bool_or(is_resized)
ORDER BY ALL;

-- One row per value that only an extra report has, under the launch of the first.
CREATE TABLE _derived.borrowed_values AS
WITH run_values AS (
    SELECT metric_values.*, loading.holds FROM _facts.metric_values INNER JOIN loading USING (file_id)
)

SELECT pairs.run, pairs.file_id, pairs.ordinal, other_file_id, other_ordinal, extra.metric_id, extra.value,
    extra.text_id
FROM run_values AS extra
INNER JOIN _derived.launch_pairs AS pairs ON extra.file_id = other_file_id AND extra.ordinal = other_ordinal
ANTI JOIN run_values AS own
    ON pairs.file_id = own.file_id AND pairs.ordinal = own.ordinal AND extra.metric_id = own.metric_id
QUALIFY row_number() OVER (
    PARTITION BY pairs.file_id, pairs.ordinal, extra.metric_id
    ORDER BY list_contains(extra.holds, 'printed'), list_contains(extra.holds, 'console'), extra.value
) = 1;
