-- One row per run, with a typed column for each metadata key. Its columns follow the runs that are loaded.
CREATE VIEW run_columns AS
SELECT run FROM _derived.metadata_maps;
