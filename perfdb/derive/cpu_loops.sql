-- The loops and roofs of a CPU survey.
-- Needs: derive/helpers, derive/loading
-- Fills: derive/counts/tables, derive/tree/records
-- When: cpu_loops

-- A survey stands in for a call tree where the run has none.
INSERT INTO records BY NAME
SELECT run, file_id, position, 0 AS rank, [name] AS path, []::VARCHAR[] AS apis, self_time_s AS cpu_s
FROM _facts.cpu_loops
INNER JOIN loading USING (file_id)
WHERE run NOT IN (SELECT trees.run FROM loading AS trees WHERE trees.role = 'tree');

-- One row per CPU loop of a survey, in the shape of `kernel_sums`. Its time is elapsed time.
CREATE TABLE _derived.loop_sums AS
WITH loops AS (
    SELECT
        run,
        name,
        CASE _derived.common(array_to_string(regexp_extract_all(data_types, 'Float\d+'), ','))
            WHEN 'Float64' THEN 'fp64'
            WHEN 'Float32' THEN 'fp32'
            ELSE 'mixed'
        END AS precision,
        1e9 * _derived.total(COLUMNS('^(elapsed_s|gflop|\w+_gb)$'))
    FROM _facts.cpu_loops
    INNER JOIN loading USING (file_id)
    GROUP BY run, name
)

SELECT
    run,
    [name] AS path,
    name AS region,
    regexp_replace(regexp_replace(name, '^\[(.*)\]$', '\1'), '^loop in (.*::)?', '') AS kernel,
    name AS signature,
    1::BIGINT AS depth,
    TRUE AS is_leaf,
    'CPU' AS device,
    elapsed_s AS duration_ns,
    [{ 'precision': precision, 'flops': gflop, 'launches': 0::BIGINT, 'least_ns': NULL::DOUBLE }] AS flops,
    l1_gb AS l1_bytes,
    l2_gb AS l2_bytes,
    l3_gb AS l3_bytes,
    dram_gb AS dram_bytes
FROM loops;

-- A program whose loops all ran on one thread gets the single-threaded roofs.
INSERT INTO _derived.device_roofs
WITH threading AS (
    SELECT run, coalesce(max(self_time_s / nullif(elapsed_s, 0)) < 1.2, FALSE) AS is_serial
    FROM _facts.cpu_loops
    INNER JOIN loading USING (file_id)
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

SELECT run, 'CPU', names.roof, 'measured', max(cpu_roofs.per_second) / 1e9
FROM _facts.cpu_roofs
INNER JOIN loading USING (file_id)
LEFT JOIN threading USING (run)
INNER JOIN names
    ON cpu_roofs.name = names.advisor_name || CASE WHEN threading.is_serial THEN ' (single-threaded)' ELSE '' END
GROUP BY ALL;

INSERT INTO _derived.devices BY NAME
SELECT DISTINCT run, 'CPU' AS device FROM loading WHERE list_contains(holds, 'cpu_loops');
