-- One row per launch and message from Nsight Compute's own rules.
CREATE VIEW rule_results AS
WITH owners AS (
    SELECT run, launch_id, file_id, ordinal FROM _derived.launch_counts
    UNION ALL
    SELECT run, launch_counts.launch_id, launch_pairs.other_file_id, launch_pairs.other_ordinal
    FROM _derived.launch_pairs
    INNER JOIN _derived.launch_counts USING (run, file_id, ordinal)
)

SELECT DISTINCT
    owners.run,
    owners.launch_id,
    launch_sums.path,
    launch_sums.region,
    launch_sums.kernel,
    launch_sums.signature,
    -- rule: The rule's identifier; in console text, which has none, the section's name.
    rule_messages.rule,
    -- severity: `info`, `optimization`, `warning` or `error`.
    rule_messages.severity,
    -- title: The message's heading.
    rule_messages.title,
    -- message: What it says.
    rule_messages.message,
    -- speedup_pct: The gain that Nsight Compute estimates.
    rule_messages.speedup_pct,
    -- speedup_scope: `global` if that is a share of the kernel's time, `local` if of one unit's efficiency.
    rule_messages.speedup_scope
FROM _facts.rule_messages
INNER JOIN owners USING (file_id, ordinal)
INNER JOIN _derived.launch_sums USING (run, launch_id);
