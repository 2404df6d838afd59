-- One row per run with a report: whether it holds every launch of the program. NULL if that is not known.
-- Reports of one rank have equal counts, so one that is known to be complete vouches for the others.
WITH ranks AS (
    SELECT run, lane, max(complete) AS complete FROM loading WHERE role = 'report' GROUP BY ALL
),

profiled AS (
    SELECT run, path, name_id, sum(duration_ns) AS ns FROM _derived.launch_counts SEMI JOIN loading USING (file_id)
    GROUP BY ALL
),

timed AS (
    SELECT run, path, name_id, 1e9 * sum(gpu_s) AS ns FROM records WHERE activity = 'kernel' GROUP BY ALL
),

-- A job that is killed between two launches leaves a report that looks whole. It shows in the time: under
-- Nsight Compute kernels run slower, if anything, and never twice as fast.
too_short AS (
    SELECT run FROM profiled INNER JOIN timed USING (run, path, name_id)
    GROUP BY run
    HAVING sum(profiled.ns) < sum(timed.ns) / 2
)

SELECT
    run,
    CASE
        WHEN NOT bool_and(complete) OR run IN (SELECT too_short.run FROM too_short) THEN FALSE
        WHEN count(complete) = count(*) THEN TRUE
    END AS complete
FROM ranks
GROUP BY run
