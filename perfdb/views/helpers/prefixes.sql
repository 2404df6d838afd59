-- A path and all the paths above it, from the root.
CREATE MACRO _derived.prefixes(path) AS list_transform(range(len(path) + 1), lambda depth: list_slice(path, 1, depth));
