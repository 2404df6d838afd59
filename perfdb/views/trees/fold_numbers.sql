-- A path with numbered ranges folded into one: `Label    1` and `Label   14  ` both become `Label`.
-- To fold in every view that adds up by path, run `SET VARIABLE fold = true` first.
CREATE MACRO fold_numbers(path) AS
list_transform(path, lambda name: regexp_replace(rtrim(name), '([^ ]) *[ #] *[0-9]+$', '\1'));
