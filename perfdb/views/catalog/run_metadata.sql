-- One row per run and key: Caliper's globals, the device, the profilers' versions and settings, and tags.
-- A tag overrides what the files say. Where the files of a run differ, all their values are listed.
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
