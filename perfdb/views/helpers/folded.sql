-- A path as the session wants it shown.
CREATE MACRO _derived.folded(path) AS CASE WHEN getvariable('fold') THEN fold_numbers(path) ELSE path END;
