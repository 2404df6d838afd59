-- One row per roof of an Advisor run. A program whose loops all ran on one thread gets the single-threaded roofs.
CREATE VIEW _derived.cpu_ceilings AS
WITH threading AS (
    SELECT run, coalesce(max(self_time_s / nullif(elapsed_s, 0)) < 1.2, FALSE) AS is_serial
    FROM _facts.cpu_loops
    INNER JOIN _facts.files USING (file_id)
    GROUP BY run
),

names (roof, advisor_name) AS (
    VALUES
    ('l1_bandwidth', 'L1 Bandwidth'),
    ('l2_bandwidth', 'L2 Bandwidth'),
    ('l3_bandwidth', 'L3 Bandwidth'),
    ('dram_bandwidth', 'DRAM Bandwidth'),
    ('fp64', 'DP Vector FMA Peak'),
    ('fp32', 'SP Vector FMA Peak'),
    ('mixed', 'SP Vector FMA Peak')  -- the highest that either precision can reach
)

SELECT files.run, 'CPU' AS device, names.roof, max(cpu_roofs.per_second) / 1e9 AS measured
FROM _facts.cpu_roofs
INNER JOIN _facts.files USING (file_id)
LEFT JOIN threading USING (run)
INNER JOIN names
    ON cpu_roofs.name = names.advisor_name || CASE WHEN threading.is_serial THEN ' (single-threaded)' ELSE '' END
GROUP BY ALL;
