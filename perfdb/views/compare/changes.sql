-- What counts as a change.
-- Needs: derive/helpers, views/compare/pairing

-- How far two sides' mean times can be apart by chance. With three runs on each side their spread says so; with fewer,
-- `floor_ns` and the spread of single launches count too. However wide the spread, half as much again is no chance.
CREATE MACRO _derived.noise(was, now, floor_ns) AS
greatest(
    CASE WHEN least(was.runs, now.runs) < 3 THEN floor_ns ELSE 0 END,
    least(
        least(was.time_ns, now.time_ns) / 2,
        coalesce(greatest(
            -- The factor is near Student's t for one chance in two hundred.
            (2.6 + 7 / nullif(was.runs + now.runs - 2, 0)) * sqrt(
                coalesce(was.std_ns, now.std_ns) ** 2 / was.runs + coalesce(now.std_ns, was.std_ns) ** 2 / now.runs
            ),
            CASE WHEN least(was.runs, now.runs) < 3 THEN 2 * sqrt(was.variance + now.variance) END
        ), 0)
    )
);

-- What became of a time.
CREATE MACRO _derived.change(a_ns, b_ns, noise_ns, threshold_pct) AS
CASE
    WHEN a_ns + b_ns IS NULL THEN 'unknown'
    WHEN abs(b_ns - a_ns) <= noise_ns THEN 'same'
    WHEN b_ns > a_ns * (1 + threshold_pct / 100) THEN 'slower'
    WHEN a_ns > b_ns * (1 + threshold_pct / 100) THEN 'faster'
    ELSE 'same'
END;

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

-- The rows of `compare_totals`, from those of `aligned_work`.
CREATE MACRO _derived.total_changes(work, threshold_pct, whole_run) AS TABLE
WITH by_rank AS (
    SELECT side, run, rank, above AS path, clock, per_launch, wall_ns, has_timeline, sum(time_ns) AS time_ns
    FROM (SELECT *, unnest(_derived.prefixes(own_path)) AS above FROM query_table(work))
    GROUP BY ALL
),

by_run AS (
    SELECT
        side,
        path,
        clock,
        per_launch,
        has_timeline,
        unnest([CASE WHEN clock = 'cpu' THEN 'cpu' ELSE 'gpu' END, 'busiest_rank', 'wall']) AS measure,
        unnest([
            sum(time_ns),
            CASE WHEN len(path) = 0 AND count(rank) > 1 AND NOT per_launch THEN max(time_ns) END,
            CASE WHEN len(path) = 0 AND whole_run THEN wall_ns END
        ]) AS time_ns
    FROM by_rank
    GROUP BY side, run, path, clock, per_launch, has_timeline, wall_ns
),

by_side AS (
    SELECT
        side, measure, path, clock, per_launch, _derived.common(has_timeline) AS has_timeline,
        count(*) AS runs, avg(time_ns) AS time_ns, stddev_samp(time_ns) AS std_ns, NULL::DOUBLE AS variance
    FROM by_run
    WHERE by_run.time_ns IS NOT NULL
    GROUP BY side, measure, path, clock, per_launch
),

paired AS (
    SELECT
        measure, path, clock, per_launch,
        any_value(by_side) FILTER (side = 'a') AS was,
        any_value(by_side) FILTER (side = 'b') AS now
    FROM by_side
    GROUP BY ALL
)

SELECT
    -- measure: `gpu` or `cpu` time at or below the region; for the root also `wall` and the `busiest_rank`'s time.
    measure,
    path,
    _derived.region_of(path) AS region,
    -- change: `slower` or `faster` (by more than the threshold and the noise), `same`, `added` or `missing`.
    CASE
        WHEN was IS NULL THEN 'added'
        WHEN now IS NULL THEN 'missing'
        -- The host is shared with other programs, and a profile's wall time includes starting CUDA.
        ELSE _derived.change(was.time_ns, now.time_ns, _derived.noise(was, now, least(was.time_ns, now.time_ns) * CASE
            WHEN measure != 'wall' THEN 0 WHEN was.has_timeline THEN 0.25 ELSE 1
        END), threshold_pct)
    END AS change,
    -- a_time_s: The time in A; over several runs, its mean.
    was.time_ns / 1e9 AS a_time_s,
    -- b_time_s: The time in B.
    now.time_ns / 1e9 AS b_time_s,
    -- time_ratio: B's time over A's.
    _derived.ratio(now.time_ns, was.time_ns) AS time_ratio,
    -- a_std_s: The standard deviation over A's runs.
    was.std_ns / 1e9 AS a_std_s,
    -- b_std_s: The same for B.
    now.std_ns / 1e9 AS b_std_s,
    -- clock: The comparison's clock: `calltree`, `ncu` or `cpu`.
    clock,
    -- basis: `total`, or `per launch` where Nsight Compute's times are of a sample.
    CASE WHEN per_launch THEN 'per launch' ELSE 'total' END AS basis
FROM paired
WHERE measure IN ('gpu', 'cpu') OR CASE measure WHEN 'wall' THEN was.has_timeline = now.has_timeline
    ELSE was.runs * now.runs > 0 END;

-- One row per total of two sides, and per region with all that lies inside it. The arguments are as in `compare`.
-- Other columns: _derived.total_changes
CREATE MACRO compare_totals(a, b, clock := NULL, threshold_pct := 5, scope := NULL) AS TABLE
WITH work AS (FROM _derived.aligned_work(a, b, clock, scope))

FROM _derived.total_changes('work', threshold_pct, scope IS NULL);
