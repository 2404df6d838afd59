-- Issue slots go to warps in which many threads sit out.

CREATE MACRO _derived.rule_divergence(signals) AS TABLE
SELECT
    *,
    'divergence' AS finding,
    format('{:.3g} of {:.0f} threads active; SM {:.0f}% busy', active_threads, warp_size, compute_pct) AS evidence,
    'Group the work so that the threads of a warp take the same branch, and fill whole warps.' AS advice,
    least((1 - active_threads / warp_size) * compute_pct, 100 - coalesce(dram_pct, 0)) / 100 AS share,
    -- Where latency binds, half-empty warps also halve the accesses that are under way.
    NOT coalesce(compute_pct >= 20
        AND (compute_pct >= memory_pct - 15 OR (class = 'latency_bound' AND active_threads < 0.6 * warp_size)), FALSE)
        AS is_next
FROM query_table(signals)
WHERE
    active_threads < 0.75 * warp_size
    AND coalesce(tensor_pct, 0) < compute_pct / 4  -- a single thread of a warp drives the copies that feed tensor cores
    AND (NOT is_next OR (active_threads < warp_size / 2 AND compute_pct >= memory_pct));
