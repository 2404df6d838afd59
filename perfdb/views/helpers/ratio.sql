-- A quotient that is NULL where DuckDB's would be infinite.
CREATE MACRO _derived.ratio(above, below) AS above / nullif(below, 0);
