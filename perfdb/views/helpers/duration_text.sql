-- A time for people, to three digits.
CREATE MACRO _derived.duration_text(ns) AS
CASE
    WHEN abs(ns) >= 999.5e9 THEN format('{:.0f} s', ns / 1e9)
    WHEN abs(ns) >= 999.5e6 THEN format('{:.3g} s', ns / 1e9)
    WHEN abs(ns) >= 999.5e3 THEN format('{:.3g} ms', ns / 1e6)
    ELSE format('{:.3g} µs', ns / 1e3)
END;
