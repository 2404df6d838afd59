-- Which rank the others wait for, and why.
-- Needs: derive/loading, derive/timeline/claims, derive/timeline/collectives, derive/timeline/gaps, derive/tree/nodes
-- When: timeline

-- One row per rank: how long it waits for the others at collectives.
CREATE TEMP TABLE rank_waits AS
SELECT
    run,
    rank,
    -- Collectives can be under way side by side, and a moment of waiting counts once.
    sum(greatest(until_ns - greatest(start_ns, earlier_ns), 0)) AS wait_ns,
    sum(transfer_ns) / sum(duration_ns) AS transfer_share
FROM (
    SELECT *, start_ns + duration_ns - transfer_ns AS until_ns, max(until_ns) OVER (
        PARTITION BY run, rank ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS earlier_ns
    FROM _derived.collective_calls
    SEMI JOIN loading USING (run)
    WHERE transfer_ns IS NOT NULL
) AS waits
GROUP BY ALL;

-- One row per run that has a rank for which the others wait, with the region where it loses most against them.
CREATE TEMP TABLE stragglers AS
WITH last AS (
    SELECT run, arg_min(rank, (wait_ns, rank)) AS late_rank,
        list_sort(list(wait_ns))[count(*) // 2 + 1] - min(wait_ns) AS wait_ns
    FROM rank_waits
    GROUP BY run
),

working AS (
    SELECT run, rank, path, 'host' AS side, 1e9 * sum(own_cpu_s) AS work_ns
    FROM rank_nodes
    WHERE len(apis) = 0 AND NOT coalesce(path[-1] ^@ 'gloo:', FALSE)
    GROUP BY ALL
    UNION ALL
    SELECT run, rank, path, 'GPU', sum(duration_ns)
    FROM _derived.budget
    SEMI JOIN last USING (run)
    INNER JOIN cause_paths USING (run, file_id, path_id)
    WHERE category IN ('compute', 'copy')
    GROUP BY ALL
),

excess AS (
    SELECT
        run, late_rank, wait_ns, path, side,
        max(work_ns) FILTER (rank = late_rank) AS own_ns,
        coalesce(median(work_ns) FILTER (rank != late_rank), 0) AS usual_ns
    FROM working
    INNER JOIN last USING (run)
    GROUP BY run, late_rank, wait_ns, path, side
)

SELECT *, least(wait_ns, sum(own_ns - usual_ns) FILTER (own_ns > usual_ns) OVER (PARTITION BY run)) AS saving_ns
FROM excess
WHERE own_ns > usual_ns
QUALIFY row_number() OVER (PARTITION BY run ORDER BY own_ns - usual_ns DESC) = 1;
