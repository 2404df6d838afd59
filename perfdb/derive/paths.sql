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

-- A path without the ranges that PyTorch adds around a step or a compiled graph, or the numbers that
-- `emit_nvtx` gives each operator: these change from run to run.
CREATE MACRO _derived.plain(path) AS
list_filter(
    list_transform(path, lambda name: regexp_replace(name, ', (seq|op_id) = \d+.*', '')),
    lambda name: NOT regexp_full_match(name, 'ProfilerStep(#\d+)?|## Call CompiledFxGraph .*')
);
