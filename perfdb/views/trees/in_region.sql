-- Whether a path lies at or below a region that `pattern` matches, by its whole `region` or by its own name.
CREATE MACRO in_region(path, pattern) AS
len(list_filter(
    list_concat(path, list_transform(_derived.prefixes(path), lambda above: _derived.region_of(above))),
    lambda name: name = pattern OR name GLOB pattern
)) > 0;
