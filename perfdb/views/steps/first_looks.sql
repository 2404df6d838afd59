-- One row per report that owns its launches. Joining the large tables to these few rows, rather than to
-- the launches, lets DuckDB skip all other files' data.
SELECT run, file_id FROM loading WHERE role = 'report' AND look = 1
