-- One row per launch and message from Nsight Compute's own rules.
CREATE VIEW rule_results AS
WITH said AS (
    SELECT run, _derived.launch_id(file_id, ordinal) AS launch_id, rule_messages.* EXCLUDE (file_id, ordinal)
    FROM _facts.rule_messages
    INNER JOIN _derived.first_looks USING (file_id)
    UNION ALL
    SELECT pairs.run, _derived.launch_id(pairs.file_id, pairs.ordinal), rule_messages.* EXCLUDE (file_id, ordinal)
    FROM _facts.rule_messages
    INNER JOIN _derived.launch_pairs AS pairs
        ON rule_messages.file_id = pairs.other_file_id AND rule_messages.ordinal = pairs.other_ordinal
)

SELECT DISTINCT
    said.run,
    said.launch_id,
    launch_sums.path,
    launch_sums.region,
    launch_sums.kernel,
    launch_sums.signature,
    -- rule: The rule's identifier; in console text, which has none, the section's name.
    said.rule,
    -- severity: `info`, `optimization`, `warning` or `error`.
    said.severity,
    -- title: The message's heading.
    said.title,
    -- message: What it says.
    said.message,
    -- speedup_pct: The gain that Nsight Compute estimates.
    said.speedup_pct,
    -- speedup_scope: `global` if that is a share of the kernel's time, `local` if of one unit's efficiency.
    said.speedup_scope
FROM said
LEFT JOIN _derived.launch_sums USING (run, launch_id);
