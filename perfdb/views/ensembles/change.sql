-- What became of a time.
CREATE MACRO _derived.change(a_ns, b_ns, noise_ns, threshold_pct) AS
CASE
    WHEN a_ns + b_ns IS NULL THEN 'unknown'
    WHEN abs(b_ns - a_ns) <= noise_ns THEN 'same'
    WHEN b_ns > a_ns * (1 + threshold_pct / 100) THEN 'slower'
    WHEN a_ns > b_ns * (1 + threshold_pct / 100) THEN 'faster'
    ELSE 'same'
END;
