-- A path in a sentence.
CREATE MACRO _derived.place_of(path) AS coalesce(nullif(_derived.region_of(path), ''), '(root)');
