-- One row per kernel and path of `work`, the rows of `aligned_work`, with both sides' means and the change.
CREATE MACRO _derived.kernel_changes(work, threshold_pct, floor_us) AS TABLE
WITH by_run AS (
    SELECT
        side,
        path,
        kernel_id,
        kind,
        max({ 'run': run, 'name_id': name_id }) AS spelled_as,
        _derived.total(time_ns) AS time_ns,
        _derived.total(launches) AS launches,
        sum(variance) AS variance,
        _derived.total(region_calls) AS region_calls
    FROM query_table(work)
    GROUP BY side, run, path, kernel_id, kind
),

by_side AS (
    SELECT
        side, path, kernel_id, kind, max(spelled_as) AS spelled_as, count(*) AS runs, stddev_samp(time_ns) AS std_ns,
        avg(COLUMNS('^(time_ns|launches|variance|region_calls)$'))
    FROM by_run
    GROUP BY ALL
),

paired AS (
    SELECT
        path, kernel_id, kind,
        any_value(by_side) FILTER (side = 'a') AS was,
        any_value(by_side) FILTER (side = 'b') AS now
    FROM by_side
    GROUP BY ALL
)

SELECT
    *,
    -- Only the launches that both sides have are granted the floor: more launches are a change in themselves.
    _derived.noise(was, now, 1000 * floor_us * coalesce(least(was.launches, now.launches), 1)) AS noise_ns,
    CASE
        WHEN was IS NULL THEN 'added'
        WHEN now IS NULL THEN 'missing'
        ELSE _derived.change(was.time_ns, now.time_ns, noise_ns, threshold_pct)
    END AS change,
    coalesce(now.time_ns, 0) - coalesce(was.time_ns, 0) AS change_ns,
    -- A run of fewer steps must not hide slower ones.
    CASE
        WHEN now.launches < was.launches AND now.launches * was.region_calls = was.launches * now.region_calls
            THEN now.launches / was.launches
    END AS part_run
FROM paired;
