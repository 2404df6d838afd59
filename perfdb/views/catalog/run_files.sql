-- One row per file of a run.
CREATE VIEW run_files AS
SELECT
    run,
    -- file: Where it was loaded from.
    file,
    -- format: Such as `cali` or `ncu-rep`.
    format,
    -- role: `tree`, `report`, `survey` or `roofs`; `stale` if it was left out because only its partner was rewritten.
    role,
    -- rank: The MPI rank; NULL if the file does not say, or stands for all ranks.
    rank,
    -- digest: A hash of its content.
    digest
FROM _facts.files;
