-- One row per run: one configuration of one program.
CREATE VIEW runs AS
SELECT
    -- run: The run's name.
    stored.run,
    -- run_number: Rises with each run that is loaded; the newest has the largest.
    stored.run_number,
    -- loaded_at: When it was first loaded, in UTC.
    stored.loaded_at,
    -- calltree_format: The format of its call tree; NULL without one.
    min(files.format) FILTER (files.role = 'tree') AS calltree_format,
    -- reports: How many Nsight Compute files it holds.
    count(*) FILTER (files.role = 'report') AS reports
FROM _facts.runs AS stored
LEFT JOIN _facts.files ON stored.run = files.run
GROUP BY stored.run, stored.run_number, stored.loaded_at;
