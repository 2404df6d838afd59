-- A sum that is unknown if any term is: a missing counter must not read as 0.
-- Rows that do not `count_in` must have no term.
CREATE MACRO _derived.total(term, count_in := TRUE) AS
CASE WHEN count(term) = count(CASE WHEN count_in THEN 1 END) THEN sum(term) END;
