-- Runs, their files and their metadata.
-- Needs: derive/counts/gaps, derive/issues

-- One row per run: one configuration of one program.
CREATE VIEW runs AS
SELECT
    -- run: The run's name.
    stored.run,
    -- run_number: Rises with each run that is loaded; the newest has the largest.
    stored.run_number,
    -- loaded_at: When it was first loaded, in UTC.
    stored.loaded_at,
    -- calltree_format: The format of its call tree; NULL without one.
    min(files.format) FILTER (files.role = 'tree') AS calltree_format,
    -- reports: How many files of counters it holds.
    count(*) FILTER (files.role = 'report') AS reports
FROM _facts.runs AS stored
LEFT JOIN _facts.files ON stored.run = files.run
GROUP BY stored.run, stored.run_number, stored.loaded_at;

-- One row per file of a run.
-- Other columns: runs
CREATE VIEW run_files AS
SELECT
    run,
    -- file: Where it was loaded from.
    file,
    -- format: Such as `cali` or `ncu-rep`.
    format,
    -- role: `tree`, `report`, `lines`, `survey`, `roofs`, `empty` (an idle rank), `stale` (only its partner was new).
    role,
    -- rank: The MPI rank; NULL if the file does not say, or stands for all ranks.
    rank,
    -- digest: A hash of its content.
    digest
FROM _facts.files;

-- One row per run and key: Caliper's globals, the device, the profilers' versions and settings, and tags.
-- A tag overrides what the files say. Where the files of a run differ, all their values are listed.
-- Other columns: runs
CREATE VIEW run_metadata AS
WITH entries AS (
    SELECT run, key, value, 1 AS precedence FROM _facts.tags
    UNION ALL
    SELECT run, 'device', gpu, 3 FROM _facts.runs WHERE gpu IS NOT NULL
    UNION ALL
    SELECT run, key, value, 2 FROM _facts.metadata INNER JOIN _facts.files USING (file_id)
    UNION ALL
    SELECT run, 'device', text, 2
    FROM _facts.device_attributes
    INNER JOIN _facts.files USING (file_id)
    WHERE attribute = 'device__attribute_display_name' AND text IS NOT NULL
),

merged AS (
    SELECT run, key, precedence, array_to_string(list_sort(list_distinct(list(value))), ', ') AS value
    FROM entries
    GROUP BY ALL
)

SELECT
    run,
    -- key: The entry's name.
    key,
    -- value: Its value.
    arg_min(merged.value, precedence) AS value
FROM merged
GROUP BY run, key;

-- One row per thing that `load` warned of: what a run lacks, or what in its files could not be used.
-- Other columns: runs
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
    SELECT
        run,
        'missing_metrics' AS issue,
        'missing metrics for ' || array_to_string(list_sort(list(DISTINCT needed_by)), ', ') AS message
    FROM _derived.gaps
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

-- One row per run, device and attribute. Timelines give a few of them too, under Nsight Compute's names.
-- Other columns: runs
CREATE VIEW device_attributes AS
WITH described AS (
    SELECT
        files.run,
        recorded.*,
        max(recorded.text) FILTER (recorded.attribute = 'device__attribute_display_name') OVER one_device AS device,
        max(recorded.value) FILTER (recorded.attribute = 'device__attribute_device_index') OVER one_device
            AS device_index
    FROM _facts.device_attributes AS recorded
    INNER JOIN _facts.files USING (file_id)
    WINDOW one_device AS (PARTITION BY files.run, file_id, recorded.device_key)
)

SELECT DISTINCT
    run,
    -- device: The GPU's model; NULL if unknown, or where a row covers several models.
    device,
    -- device_index: Which GPU of its node it was.
    device_index::INTEGER AS device_index,
    -- metric: The attribute's name.
    attribute AS metric,
    -- value: Its number, if it is one. Clocks are in kHz.
    value,
    -- text: Its text; also the exact digits of an integer too large for `value`.
    text
FROM described;

-- One row per run, with its metadata ready to look up by key.
CREATE VIEW _derived.metadata_maps AS
SELECT stored.run, map(list(key) FILTER (key IS NOT NULL), list(value) FILTER (key IS NOT NULL)) AS entries
FROM _facts.runs AS stored
LEFT JOIN run_metadata USING (run)
GROUP BY stored.run;

-- One row per metadata key: the narrowest type that loses nothing of any run's value, and a column name.
CREATE VIEW _derived.metadata_types AS
SELECT
    key,
    -- Column names ignore case, and the first is taken.
    row_number() OVER (PARTITION BY lower(key) ORDER BY key) + (lower(key) = 'run')::INTEGER AS namesake,
    CASE WHEN namesake = 1 THEN key ELSE key || ':' || namesake END AS column_name,
    CASE
        WHEN regexp_matches(key, '(?i)version|commit|sha|hash') THEN 'VARCHAR'  -- 2.10 is not 2.1
        WHEN bool_and(value IN ('true', 'false')) THEN 'BOOLEAN'
        WHEN bool_and(regexp_full_match(value, '-?(0|[1-9]\d{0,17})')) THEN 'BIGINT'
        WHEN bool_and(regexp_full_match(value, '-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d\d?)?')) THEN 'DOUBLE'
        WHEN bool_and(regexp_full_match(value, '\d{4}-\d\d-\d\d') AND try_cast(value AS DATE) IS NOT NULL) THEN 'DATE'
        WHEN bool_and(regexp_matches(value, '^\d{4}-\d\d-\d\d') AND try_cast(value AS TIMESTAMP) IS NOT NULL)
            THEN 'TIMESTAMP'
        ELSE 'VARCHAR'
    END AS type
FROM (SELECT DISTINCT key, value FROM run_metadata) AS entries
WHERE key != '' AND NOT contains(key, chr(0))
GROUP BY key;

-- One row per run that `selection` picks: a run's name, a list of names, a glob,
-- or `KEY=VALUE[,KEY=VALUE]` with globs as values.
CREATE MACRO selected_runs(selection) AS TABLE
WITH terms AS (
    SELECT split_part(term, '=', 1) AS key, substr(term, length(key) + 2) AS pattern
    FROM unnest(string_split(selection::VARCHAR, ',')) AS split (term)
    WHERE contains(selection::VARCHAR, '=') AND typeof(selection) != 'VARCHAR[]'
),

described AS (
    SELECT run_metadata.run
    FROM run_metadata
    INNER JOIN terms USING (key)
    WHERE run_metadata.value = terms.pattern OR run_metadata.value GLOB terms.pattern
    GROUP BY run_metadata.run
    HAVING count(*) = len(string_split(selection::VARCHAR, ','))
)

SELECT run
FROM _facts.runs
WHERE CASE
    WHEN typeof(selection) = 'VARCHAR[]' THEN list_contains(selection::VARCHAR[], run)
    WHEN selection::VARCHAR IN (SELECT named.run FROM _facts.runs AS named) THEN run = selection::VARCHAR
    ELSE run GLOB selection::VARCHAR OR run IN (SELECT described.run FROM described)
END;

-- A first, rough test of `selected_runs` that DuckDB can push down to the tables, as it cannot a subquery.
CREATE MACRO _derived.may_be_selected(run, selection) AS
CASE
    WHEN typeof(selection) = 'VARCHAR[]' THEN list_contains(selection::VARCHAR[], run)
    ELSE contains(selection::VARCHAR, '=') OR run = selection::VARCHAR OR run GLOB selection::VARCHAR
END;
