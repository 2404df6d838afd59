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
WHERE measure IN ('gpu', 'cpu') OR CASE measure WHEN 'wall' THEN was.has_timeline = now.has_timeline ELSE was.runs * now.runs > 0 END;
