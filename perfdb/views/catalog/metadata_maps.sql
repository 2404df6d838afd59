-- One row per run, with its metadata ready to look up by key.
CREATE VIEW _derived.metadata_maps AS
SELECT stored.run, map(list(key) FILTER (key IS NOT NULL), list(value) FILTER (key IS NOT NULL)) AS entries
FROM _facts.runs AS stored
LEFT JOIN run_metadata USING (run)
GROUP BY stored.run;
