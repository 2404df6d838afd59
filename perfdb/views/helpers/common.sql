-- The value that all rows of a group share, if they do.
CREATE MACRO _derived.common(term) AS CASE WHEN min(term) = max(term) THEN min(term) END;
