-- A first, rough test of `selected_runs` that DuckDB can push down to the tables, as it cannot a subquery.
CREATE MACRO _derived.may_be_selected(run, selection) AS
CASE
    WHEN typeof(selection) = 'VARCHAR[]' THEN list_contains(selection::VARCHAR[], run)
    ELSE contains(selection::VARCHAR, '=') OR run = selection::VARCHAR OR run GLOB selection::VARCHAR
END;
