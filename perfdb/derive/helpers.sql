-- Small functions for all the SQL.

-- A sum that is unknown if any term is: a missing counter must not read as 0.
-- Rows that do not `count_in` must have no term.
CREATE MACRO _derived.total(term, count_in := TRUE) AS
CASE WHEN count(term) = count(CASE WHEN count_in THEN 1 END) THEN sum(term) END;

-- A quotient that is NULL where DuckDB's would be infinite.
CREATE MACRO _derived.ratio(above, below) AS above / nullif(below, 0);

-- The value that all rows of a group share, if they do.
CREATE MACRO _derived.common(term) AS CASE WHEN min(term) = max(term) THEN min(term) END;

-- The name beside the largest known amount; the first, on a tie.
CREATE MACRO _derived.largest(names, amounts) AS
CASE WHEN list_max(amounts) IS NOT NULL THEN list_extract(names, list_position(amounts, list_max(amounts))) END;

-- The time above the least that is possible; unknown if that is.
CREATE MACRO _derived.headroom(taken, least_possible) AS
CASE WHEN taken >= least_possible THEN taken - least_possible WHEN taken < least_possible THEN 0 END;

-- The names in one list that another lacks, sorted; unknown if either list is.
CREATE MACRO _derived.only_in(names, others) AS
CASE WHEN others IS NOT NULL THEN list_sort(list_filter(names, lambda name: NOT list_contains(others, name))) END;

-- A launch's id, which needs no look-up: a file holds fewer than ten million launches.
CREATE MACRO _derived.launch_id(file_id, ordinal) AS file_id * 10000000 + ordinal;

-- A path and all the paths above it, from the root.
CREATE MACRO _derived.prefixes(path) AS list_transform(range(len(path) + 1), lambda depth: list_slice(path, 1, depth));

-- A path, for reading and globs.
CREATE MACRO _derived.region_of(path) AS array_to_string(path, '/');

-- A path in a sentence.
CREATE MACRO _derived.place_of(path) AS coalesce(nullif(_derived.region_of(path), ''), '(root)');

-- The first few of a list, and how many more there are.
CREATE MACRO _derived.some_of(items) AS
array_to_string(list_slice(items, 1, 4), ', ')
|| CASE WHEN len(items) > 4 THEN format(' and {} more', len(items) - 4) ELSE '' END;

-- A time for people, to three digits.
CREATE MACRO _derived.duration_text(ns) AS
CASE
    WHEN abs(ns) >= 999.5e9 THEN format('{:.0f} s', ns / 1e9)
    WHEN abs(ns) >= 999.5e6 THEN format('{:.3g} s', ns / 1e9)
    WHEN abs(ns) >= 999.5e3 THEN format('{:.3g} ms', ns / 1e6)
    ELSE format('{:.3g} µs', ns / 1e3)
END;

-- The end of a sentence about a time that changed.
CREATE MACRO _derived.went(a_ns, b_ns) AS
format(' went from {} to {}', _derived.duration_text(a_ns), _derived.duration_text(b_ns))
|| coalesce(format(' ({:.2f}×)', _derived.ratio(b_ns, a_ns)), '');

-- Whether `part` is `whole` with any of its names left out. The linter cannot parse two-argument lambdas.
-- noqa: disable=all
CREATE MACRO _derived.is_subsequence(part, whole) AS
len(list_reduce(
    list_transform(whole, lambda name: [name]),
    lambda missing, seen: CASE WHEN missing[1] = seen[1] THEN list_slice(missing, 2, -1) ELSE missing END,
    part
)) = 0;

-- A sentence with each pattern of a glossary replaced.
CREATE MACRO _derived.translated(sentence, glossary) AS
list_reduce(
    coalesce(glossary, []),
    lambda so_far, entry: [regexp_replace(so_far[1], entry[1], entry[2], 'g')],
    [sentence]
)[1];
