-- Functions of a path.
-- Needs: derive/helpers

-- A path with numbered ranges folded into one: `Label    1` and `Label   14  ` both become `Label`.
-- To fold in every view, run `SET VARIABLE fold = true` first.
CREATE MACRO fold_numbers(path) AS
list_transform(path, lambda name: regexp_replace(rtrim(name), '([^ ]) *[ #] *[0-9]+$', '\1'));

-- A path as the session wants it shown.
CREATE MACRO _derived.folded(path) AS CASE WHEN getvariable('fold') THEN fold_numbers(path) ELSE path END;

-- Whether a path lies at or below a region that `pattern` matches, by its whole `region` or by its own name.
CREATE MACRO in_region(path, pattern) AS
len(list_filter(
    list_concat(path, list_transform(_derived.prefixes(path), lambda above: _derived.region_of(above))),
    lambda name: name = pattern OR name GLOB pattern
)) > 0;
