-- Tells which kernels are the same across runs, however their tools spelled them.
-- Needs: derive/helpers

-- What is left of a kernel's name in every tool's spelling.
CREATE MACRO _derived.spelling_id(skeleton_id, parameters_id) AS hash(skeleton_id, parameters_id);

-- Adds a `kernel_id` to rows that have a `run`, a `spelling_id` and `scopes`.
-- ncu leaves out namespaces when it prints a name, so a kernel takes the fuller scopes that only other runs have.
CREATE MACRO _derived.identified(source) AS TABLE
SELECT
    * EXCLUDE (fuller_scopes, scopes, spelling_id),
    hash(spelling_id, CASE WHEN len(fuller_scopes) = 1 THEN fuller_scopes[1] ELSE scopes END) AS kernel_id
FROM (
    SELECT
        *,
        list_filter(
            _derived.only_in(list(DISTINCT scopes) OVER alike, list(DISTINCT scopes) OVER alike_in_run),
            lambda fuller: len(scopes) > 0 AND _derived.is_subsequence(scopes, fuller)
        ) AS fuller_scopes
    FROM query_table(source)
    WINDOW alike AS (PARTITION BY spelling_id), alike_in_run AS (PARTITION BY spelling_id, run)
) AS compared;

-- `identified` for rows that have a `run` and a `signature`.
CREATE MACRO _derived.identified_by_signature(signed) AS TABLE
WITH spellings AS (
    SELECT DISTINCT run, signature, _derived.spelling_id(skeleton_id, parameters_id) AS spelling_id, scopes
    FROM query_table(signed)
    INNER JOIN _facts.kernel_names USING (signature)
)

SELECT given.*, coalesce(ids.kernel_id, hash(signature)) AS kernel_id
FROM query_table(signed) AS given
LEFT JOIN (
    SELECT run, signature, min(kernel_id) AS kernel_id FROM _derived.identified('spellings') GROUP BY ALL
) AS ids USING (run, signature);
