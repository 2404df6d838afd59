-- The narrow pipe for special functions and conversions is the busiest unit.

CREATE MACRO _derived.rule_special_functions(signals) AS TABLE
SELECT
    *,
    'special_functions' AS finding,
    format('the pipe for special functions and conversions is {:.0f}% busy', special_pct) AS evidence,
    'Convert between types less often, and hoist, tabulate or approximate divisions, roots and transcendentals.'
        AS advice,
    (special_pct - coalesce(greatest(memory_pct, issue_pct, tensor_pct), 0)) / 100 AS share
FROM query_table(signals)
WHERE special_pct >= 60 AND special_pct >= greatest(compute_pct - 5, memory_pct);
