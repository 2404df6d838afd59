-- One row per copy or memset in a timeline.
CREATE VIEW timeline_copies AS
SELECT
    activities.run,
    activities.rank,
    activities.path,
    activities.region,
    -- operation: Such as `memcpy HtoD` or `memset`.
    texts.text AS operation,
    activities.operator,
    activities.start_ns,
    activities.duration_ns,
    -- bytes: How much it moved or set.
    activities.bytes,
    -- gb_per_s: Its bandwidth.
    _derived.ratio(activities.bytes, activities.duration_ns) AS gb_per_s,
    activities.inferred,
    activities.device,
    activities.stream
FROM _derived.activities
INNER JOIN _facts.texts ON activities.name_id = texts.text_id
WHERE activities.activity = 'memory';
