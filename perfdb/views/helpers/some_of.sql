-- The first few of a list, and how many more there are.
CREATE MACRO _derived.some_of(items) AS
array_to_string(list_slice(items, 1, 4), ', ')
|| CASE WHEN len(items) > 4 THEN format(' and {} more', len(items) - 4) ELSE '' END;
