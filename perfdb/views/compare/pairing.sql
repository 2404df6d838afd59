-- Finds each piece of work's counterpart on the other side.
-- Needs: derive/helpers, derive/paths, derive/totals, views/identity, views/runs

-- One row per run on either side of a comparison, with the clock that they all share.
CREATE MACRO _derived.sides(a, b, asked_clock) AS TABLE
WITH chosen AS (
    SELECT run, 'a' AS side FROM selected_runs(a)
    UNION ALL
    SELECT run, 'b' AS side FROM selected_runs(b)
)

SELECT
    * EXCLUDE (wall_ns),
    -- `SET VARIABLE ranks = [0, 2]` compares A's rank 0 with B's rank 2.
    (getvariable('ranks')::INTEGER[])[CASE WHEN side = 'a' THEN 1 ELSE -1 END] AS only_rank,
    CASE WHEN only_rank IS NULL THEN run_totals.wall_ns END AS wall_ns,
    count(*) OVER (PARTITION BY side) AS side_runs,
    coalesce(asked_clock::VARCHAR, CASE
        WHEN bool_and(list_contains(clocks, 'calltree')) OVER () THEN 'calltree'
        WHEN bool_and(list_contains(clocks, 'ncu')) OVER () THEN 'ncu'
        -- Launches return at once, so CPU time would hide whatever the kernels did.
        WHEN NOT bool_or(ran_kernels OR list_has_any(clocks, ['calltree', 'ncu'])) OVER () THEN 'cpu'
    END) AS clock,
    -- A sample's sums are no totals, but its means compare.
    bool_or(is_sampled) OVER () AS any_sampled
FROM chosen
INNER JOIN _derived.run_totals USING (run);

-- One row per side, run, rank and kernel at a path, with the path at which it meets its counterpart.
-- `own_path` is where it ran, under B's name if the region was renamed. `path` differs from that if the kernel moved.
CREATE MACRO _derived.aligned_work(a, b, asked_clock, scope) AS TABLE
WITH work AS MATERIALIZED (
    SELECT
        sides.*,
        timed_work.* EXCLUDE (run, clock, path) REPLACE (CASE WHEN only_rank IS NULL THEN rank ELSE 0 END AS rank),
        _derived.folded(timed_work.path) AS recorded_path,
        coalesce(kernel_names.signature, texts.text, CASE WHEN kind = 'copy' THEN 'other' END) AS signature,
        CASE WHEN kind = 'kernel' THEN _derived.spelling_id(skeleton_id, parameters_id)
            ELSE hash(name_id) END AS spelling_id,
        coalesce(kernel_names.scopes, []) AS scopes
    FROM _derived.timed_work
    INNER JOIN _derived.sides(a, b, asked_clock) AS sides USING (run, clock)
    LEFT JOIN _facts.kernel_names USING (name_id)
    LEFT JOIN _facts.texts ON timed_work.name_id = texts.text_id
    WHERE (_derived.may_be_selected(timed_work.run, a) OR _derived.may_be_selected(timed_work.run, b))
        AND (only_rank IS NULL OR only_rank = timed_work.rank)
),

spelled AS MATERIALIZED (
    SELECT * FROM _derived.identified('work')
),

one_sided AS (
    SELECT
        above AS path,
        min(side) AS side,
        list_sort(list(DISTINCT kernel_id) FILTER (above = recorded_path AND kind = 'kernel')) AS kernels
    FROM (SELECT *, unnest(_derived.prefixes(recorded_path)) AS above FROM spelled)
    GROUP BY above
    HAVING min(side) = max(side) AND bool_or(above = recorded_path)
),

-- A region was renamed if it alone went and one alone came: with its kernels and its last name,
-- or with its kernels, or under its parent with some of them.
candidates AS (
    SELECT clue, min(path) FILTER (side = 'a') AS old_path, min(path) FILTER (side = 'b') AS new_path
    FROM (
        SELECT
            *,
            unnest([1, 2, 3]) AS clue,
            unnest([hash(kernels, path[-1]), hash(kernels), hash(array_pop_back(path))]) AS likeness
        FROM one_sided
    )
    GROUP BY clue, likeness
    HAVING count(*) = 2 AND min(side) != max(side)
        AND coalesce(list_has_any(min(kernels), max(kernels)), count(kernels) = 0 AND clue != 2)
),

renamed AS (
    SELECT old_path AS recorded_path, new_path
    FROM candidates
    QUALIFY row_number() OVER (PARTITION BY old_path ORDER BY clue) = 1
        AND clue = min(clue) OVER (PARTITION BY new_path)
),

placed AS MATERIALIZED (
    SELECT spelled.*, coalesce(renamed.new_path, recorded_path) AS own_path FROM spelled LEFT JOIN renamed
        USING (recorded_path)
),

-- The places where a kernel runs more often on one side than on the other.
surpluses AS (
    SELECT
        kernel_id,
        own_path,
        CASE
            WHEN min(side) = max(side) THEN min(side)
            WHEN bool_or(any_sampled AND clock = 'ncu') THEN NULL
            WHEN round(sum(launches / side_runs * CASE side WHEN 'a' THEN 1 ELSE -1 END), 6) = 0 THEN NULL
            WHEN sum(launches / side_runs) FILTER (side = 'a') > sum(launches / side_runs) FILTER (side = 'b') THEN 'a'
            WHEN sum(launches / side_runs) FILTER (side = 'a') < sum(launches / side_runs) FILTER (side = 'b') THEN 'b'
        END AS surplus
    FROM placed
    WHERE kind != 'cpu'
    GROUP BY ALL
),

-- Its launches moved between those that meet in the smallest region, and are compared there together.
meetings AS (
    SELECT kernel_id, own_path, surplus, max(above) AS meeting
    FROM (
        SELECT *
        FROM (SELECT *, unnest(_derived.prefixes(own_path)) AS above FROM surpluses WHERE surplus IS NOT NULL)
        QUALIFY count(DISTINCT surplus) OVER (PARTITION BY kernel_id, above) = 2
    )
    GROUP BY ALL
),

moved AS (
    SELECT
        kernel_id,
        own_path,
        CASE
            WHEN count(*) FILTER (surplus = 'b') OVER pool = 1 THEN min(own_path) FILTER (surplus = 'b') OVER pool
            ELSE meeting
        END AS path
    FROM meetings
    WINDOW pool AS (PARTITION BY kernel_id, meeting)
    QUALIFY count(DISTINCT surplus) OVER pool = 2
)

SELECT
    placed.* EXCLUDE (time_ns, launches, variance),
    coalesce(moved.path, own_path) AS path,
    any_sampled AND clock = 'ncu' AS per_launch,
    CASE WHEN per_launch THEN sum(placed.launches) OVER (PARTITION BY side, run, recorded_path, kernel_id) ELSE 1 END
        AS divisor,
    placed.time_ns / divisor AS time_ns,
    placed.launches / divisor AS launches,
    placed.variance / divisor / divisor AS variance
FROM placed
LEFT JOIN moved USING (kernel_id, own_path)
WHERE scope IS NULL OR in_region(own_path, scope::VARCHAR) OR in_region(recorded_path, scope::VARCHAR);
