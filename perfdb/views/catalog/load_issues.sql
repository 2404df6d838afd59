-- One row per thing that `load` warned of: what a run lacks, or what in its files could not be used.
CREATE VIEW load_issues AS
WITH issues AS (
    SELECT run, file, issue, parse_filename(file) || ' ' || message AS message
    FROM _facts.issues
    INNER JOIN _facts.files USING (file_id)
    UNION ALL BY NAME
    SELECT * FROM _derived.run_issues
    UNION ALL BY NAME
    SELECT
        run,
        file,
        'stale' AS issue,
        format('left out {}, which has not changed; to pair it, load it alone with --run {}', parse_filename(file), run)
            AS message
    FROM _facts.files
    QUALIFY bool_and(role = 'stale') OVER (PARTITION BY run, digest)
    UNION ALL BY NAME
    SELECT run, 'interrupted' AS issue, 'profiling did not finish' AS message
    FROM _facts.tags
    WHERE key = 'incomplete' AND value = 'true'
    UNION ALL BY NAME
    SELECT DISTINCT
        run,
        'no_roofs' AS issue,
        'no roofs, since the files hold no device attributes; load the file again by name with --gpu NAME' AS message
    FROM _derived.devices
    WHERE sm_count IS NULL
    UNION ALL BY NAME
    SELECT
        run,
        'missing_metrics' AS issue,
        'missing metrics for ' || array_to_string(list_sort(list(DISTINCT needed_by)), ', ') AS message
    FROM missing_metrics
    WHERE purpose = 'instruction' AND regexp_matches(needed_by, '^(duration_ns|warp_instructions|\w+_transactions)$')
    GROUP BY run
)

SELECT
    run,
    -- file: The file that it is about; NULL if it is about the run.
    file,
    -- issue: Its kind, such as `unmatched`, `cut_short`, `missing_rank` or `other_execution`.
    issue,
    -- incomplete: True if part of the run is missing, so that its totals are too small.
    issue IN ('cut_short', 'interrupted', 'missing_rank', 'empty_rank') AS incomplete,
    -- message: What is wrong, and what to do.
    message
FROM issues;
