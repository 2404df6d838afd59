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
