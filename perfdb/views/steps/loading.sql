-- One row per file of the runs being derived. Reports of one rank are looks at the same launches;
-- the first look, which is the most exact whatever the order of loading, owns them.
SELECT
    files.run,
    files.file_id,
    files.format,
    files.role,
    files.rank,
    files.complete,
    runs.gpu,
    coalesce(files.rank, 0) AS lane,
    row_number() OVER (
        PARTITION BY files.run, files.role, lane
        ORDER BY list_position(['ncu-rep', 'ncu-csv'], files.format), files.digest
    ) AS look
FROM _facts.files
INNER JOIN _facts.runs ON files.run = runs.run
WHERE files.role != 'stale' AND list_contains(getvariable('runs_to_derive')::VARCHAR[], files.run)
