-- The files of the runs that are being derived. Every step starts from here.

-- One row per file. A rank can have several reports of the same launches. The first, which is the most exact
-- whatever the order of loading, owns the launches; the extra ones only add metrics.
CREATE TEMP TABLE loading AS
SELECT
    files.run,
    files.file_id,
    files.file,
    files.role,
    files.rank,
    files.complete,
    runs.gpu,
    row_number() OVER (
        PARTITION BY files.run, files.role, coalesce(files.rank, 0)
        ORDER BY list_contains(files.holds, 'printed'), list_contains(files.holds, 'console'), files.digest
    ) > 1 AND files.role = 'report' AS is_extra,
    files.holds
    || if(is_extra, ['extra_report'], [])
    || if(files.file_id IN (SELECT counted.file_id FROM _facts.instruction_launches AS counted), ['source_metrics'], [])
        AS holds
FROM _facts.files
INNER JOIN _facts.runs ON files.run = runs.run
WHERE files.role != 'stale' AND list_contains(getvariable('runs_to_derive')::VARCHAR[], files.run);
