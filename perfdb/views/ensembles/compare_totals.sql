-- One row per total of two sides, and per region with all that lies inside it. The arguments are as in `compare`.
CREATE MACRO compare_totals(a, b, clock := NULL, threshold_pct := 5, scope := NULL) AS TABLE
WITH work AS (FROM _derived.aligned_work(a, b, clock, scope))

FROM _derived.total_changes('work', threshold_pct, scope IS NULL);
