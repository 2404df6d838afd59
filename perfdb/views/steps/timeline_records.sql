-- One row per rank and place in a timeline, with its totals: what Caliper would have recorded.
WITH totals AS (
    SELECT
        file_id,
        process_id,
        path_id,
        min(start_ns) AS position,
        count(*) AS calls,
        sum(end_ns - start_ns) / 1e9 AS cpu_inclusive_s
    FROM _facts.ranges
    SEMI JOIN loading USING (file_id)
    WHERE path_id IS NOT NULL
    GROUP BY ALL

    UNION ALL BY NAME

    SELECT
        file_id,
        process_id,
        path_id,
        name_id AS api_id,
        min(start_ns) AS position,
        count(*) AS calls,
        -- Another thread's calls run beside the range, and are no part of its time.
        sum(end_ns - start_ns) FILTER (NOT inferred) / 1e9 AS cpu_inclusive_s
    FROM placed_calls
    WHERE NOT is_nested
    GROUP BY ALL

    UNION ALL BY NAME

    SELECT
        file_id,
        process_id,
        path_id,
        api_id,
        replace(activity, 'graph', 'kernel') AS activity,
        name_id,
        inferred,
        grid_size,
        block_size,
        min(coalesce(api_start_ns, start_ns)) AS position,
        count(*) AS calls,
        sum(end_ns - start_ns) / 1e9 AS gpu_s,
        count(*) * var_samp(end_ns - start_ns) AS gpu_variance  -- among launches of one size, in ns squared
    FROM _derived.placed_activities
    SEMI JOIN loading USING (file_id)
    GROUP BY ALL
)

SELECT
    timeline_ranks.run,
    timeline_ranks.rank,
    totals.* EXCLUDE (process_id, path_id, api_id),
    paths.path,
    CASE WHEN texts.text IS NULL THEN [] ELSE [texts.text] END AS apis
FROM totals
INNER JOIN _derived.timeline_ranks USING (file_id, process_id)
INNER JOIN _facts.paths USING (file_id, path_id)
LEFT JOIN _facts.texts ON totals.api_id = texts.text_id
