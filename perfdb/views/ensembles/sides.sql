-- One row per run on either side of a comparison, with the clock that they all share.
CREATE MACRO _derived.sides(a, b, asked_clock) AS TABLE
WITH chosen AS (
    SELECT run, 'a' AS side FROM selected_runs(a)
    UNION ALL
    SELECT run, 'b' AS side FROM selected_runs(b)
)

SELECT
    *,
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
