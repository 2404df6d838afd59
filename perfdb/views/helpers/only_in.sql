-- The names in one list that another lacks, sorted; unknown if either list is.
CREATE MACRO _derived.only_in(names, others) AS
CASE WHEN others IS NOT NULL THEN list_sort(list_filter(names, lambda name: NOT list_contains(others, name))) END;
