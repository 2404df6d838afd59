-- The name beside the largest known amount; the first, on a tie.
CREATE MACRO _derived.largest(names, amounts) AS
CASE WHEN list_max(amounts) IS NOT NULL THEN list_extract(names, list_position(amounts, list_max(amounts))) END;
