-- A path, for reading and globs.
CREATE MACRO _derived.region_of(path) AS array_to_string(path, '/');
