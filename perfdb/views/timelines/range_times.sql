-- One row per region of a timeline: how long it was open on the CPU, inner ranges included.
CREATE VIEW range_times AS
SELECT
    run,
    _derived.folded(timeline_ranges.path) AS path,
    _derived.region_of(_derived.folded(timeline_ranges.path)) AS region,
    -- instances: How often it ran, on any rank.
    count(*) AS instances,
    -- total_ns: Their total time.
    sum(duration_ns)::BIGINT AS total_ns,
    -- mean_ns: Their mean.
    avg(duration_ns) AS mean_ns,
    -- min_ns: The shortest.
    min(duration_ns) AS min_ns,
    -- median_ns: Their median.
    median(duration_ns) AS median_ns,
    -- max_ns: The longest.
    max(duration_ns) AS max_ns
FROM timeline_ranges
WHERE timeline_ranges.path IS NOT NULL
GROUP BY ALL;
