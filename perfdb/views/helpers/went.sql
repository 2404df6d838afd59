-- The end of a sentence about a time that changed.
CREATE MACRO _derived.went(a_ns, b_ns) AS
format(' went from {} to {}', _derived.duration_text(a_ns), _derived.duration_text(b_ns))
|| coalesce(format(' ({:.2f}×)', _derived.ratio(b_ns, a_ns)), '');
