-- The NVTX-path join: finds each launch of a report in the call tree.
-- Needs: derive/helpers, derive/loading, derive/paths, derive/tree/records
-- When: counters

-- One row per NVTX stack and kernel of a report, with its place in the call tree.
CREATE TEMP TABLE matches AS
WITH launched AS (
    SELECT
        loading.run,
        launches.file_id,
        launches.path_id,
        launches.name_id,
        bool_or(list_contains(loading.holds, 'printed')) AS is_printed,
        bool_or(list_contains(loading.holds, 'unmarked'))
        AND max(launches.path_id) OVER (PARTITION BY launches.file_id) = 0 AS by_name
    FROM _facts.launches
    INNER JOIN loading USING (file_id)
    WHERE NOT loading.is_extra
    GROUP BY loading.run, launches.file_id, launches.path_id, launches.name_id
),

wanted AS (
    -- Start/end ranges give the regions only of a program that has no others.
    SELECT
        launched.*,
        _derived.plain(CASE
            WHEN max(len(paths.path)) OVER (PARTITION BY file_id) = 0 THEN coalesce(started.path, []) ELSE paths.path
        END) AS nvtx_path
    FROM launched
    INNER JOIN _facts.paths USING (file_id, path_id)
    LEFT JOIN (
        SELECT file_id, path_id, list(name ORDER BY rowid) AS path FROM _facts.stack_ranges
        WHERE style = 'start_end' AND domain = '<default domain>' AND file_id IN (SELECT loading.file_id FROM loading)
        GROUP BY ALL
    ) AS started USING (file_id, path_id)
),

places AS (
    SELECT run, path, name_id, bool_or(inferred) AS inferred FROM records WHERE activity = 'kernel' GROUP BY ALL
),

-- The same name, once both are in one spelling. ncu leaves out namespaces when it prints a name.
same_kernel AS (
    SELECT asked.run, asked.name_id, offered.name_id AS tree_name_id
    FROM (SELECT run, name_id, bool_or(is_printed) AS is_printed FROM launched GROUP BY ALL) AS asked
    INNER JOIN _facts.kernel_names AS ours ON asked.name_id = ours.name_id
    INNER JOIN _facts.kernel_names AS theirs ON ours.skeleton_id = theirs.skeleton_id
    INNER JOIN (SELECT DISTINCT run, name_id FROM places) AS offered
        ON asked.run = offered.run AND theirs.name_id = offered.name_id
    WHERE
        coalesce(ours.parameters_id = theirs.parameters_id, TRUE)
        AND (
            ours.scopes = theirs.scopes
            OR (asked.is_printed AND len(ours.scopes) > 0 AND _derived.is_subsequence(ours.scopes, theirs.scopes))
        )
    QUALIFY rank() OVER (
        PARTITION BY asked.run, asked.name_id ORDER BY ours.name_id != theirs.name_id, ours.scopes != theirs.scopes
    ) = 1
),

offers AS (
    SELECT same_kernel.*, places.path, places.inferred
    FROM same_kernel
    INNER JOIN places ON same_kernel.run = places.run AND same_kernel.tree_name_id = places.name_id
),

questions AS (
    SELECT run, nvtx_path, name_id, bool_and(by_name) AS by_name FROM wanted GROUP BY ALL
),

exact_fits AS (
    SELECT questions.*, offers.path, offers.tree_name_id, 'exact' AS match
    FROM questions
    INNER JOIN offers
        ON questions.run = offers.run AND questions.name_id = offers.name_id
            AND questions.nvtx_path = _derived.plain(offers.path)
    WHERE NOT by_name
    UNION ALL
    -- A report without any ranges fits wherever its kernel ran.
    SELECT questions.*, offers.path, offers.tree_name_id, 'name' FROM questions INNER JOIN offers USING (run, name_id)
    WHERE by_name
),

-- One tool saw more ranges, or the launch has none and the timeline took them from the main thread.
closest_fits AS (
    SELECT
        questions.*,
        offers.path,
        offers.tree_name_id,
        CASE WHEN len(nvtx_path) = 0 THEN 'inferred' ELSE 'partial' END AS match
    FROM questions
    ANTI JOIN exact_fits USING (run, nvtx_path, name_id)
    INNER JOIN offers USING (run, name_id)
    WHERE CASE
        WHEN len(nvtx_path) = 0 THEN offers.inferred
        WHEN len(nvtx_path) < len(offers.path) THEN _derived.is_subsequence(nvtx_path, offers.path)
        ELSE len(offers.path) > 0 AND _derived.is_subsequence(offers.path, nvtx_path)
    END
    QUALIFY rank() OVER (
        PARTITION BY run, nvtx_path, name_id
        ORDER BY CASE WHEN len(nvtx_path) > 0 THEN abs(len(nvtx_path) - len(offers.path)) END
    ) = 1
),

-- Two that fit equally are as good as none.
answers AS (
    SELECT * FROM (SELECT * FROM exact_fits UNION ALL SELECT * FROM closest_fits)
    QUALIFY count(*) OVER (PARTITION BY run, nvtx_path, name_id) = 1
),

tree_spellings AS (
    SELECT run, name_id, _derived.common(tree_name_id) AS tree_name_id FROM same_kernel GROUP BY ALL
)

SELECT
    wanted.run,
    wanted.file_id,
    wanted.path_id,
    wanted.name_id AS report_name_id,
    wanted.nvtx_path,
    coalesce(answers.path, wanted.nvtx_path) AS path,
    coalesce(answers.tree_name_id, tree_spellings.tree_name_id, wanted.name_id) AS name_id,
    coalesce(answers.match, CASE WHEN run IN (SELECT places.run FROM places) THEN 'unmatched' ELSE 'nvtx' END) AS match
FROM wanted
LEFT JOIN answers USING (run, nvtx_path, name_id)
LEFT JOIN tree_spellings USING (run, name_id);

-- One row per launch.
CREATE TABLE _derived.launch_places AS
SELECT
    matches.run,
    _derived.launch_id(launches.file_id, launches.ordinal) AS launch_id,
    loading.rank,
    matches.nvtx_path,
    matches.path,
    matches.name_id,
    hash(matches.path, matches.name_id) AS place_id,  -- stands for both where many rows are grouped
    matches.match,
    launches.* EXCLUDE (name_id)
FROM _facts.launches
INNER JOIN matches
    ON (launches.file_id = matches.file_id AND launches.path_id = matches.path_id)
    AND launches.name_id = matches.report_name_id
INNER JOIN loading ON launches.file_id = loading.file_id
ORDER BY launch_id;

-- One row per report that owns its launches. Joining the large tables to these few rows, rather than to
-- the launches, lets DuckDB skip all other files' data.
CREATE TABLE _derived.first_reports AS
SELECT run, file_id FROM loading WHERE role = 'report' AND NOT is_extra;
