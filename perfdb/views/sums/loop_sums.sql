-- One row per CPU loop of an Advisor survey, in the shape of `kernel_sums`. Its time is elapsed time.
CREATE VIEW _derived.loop_sums AS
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
    INNER JOIN _facts.files USING (file_id)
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
    CASE WHEN precision = 'fp64' THEN gflop END AS fp64_flops,
    CASE WHEN precision = 'fp32' THEN gflop END AS fp32_flops,
    CASE WHEN precision = 'mixed' THEN gflop END AS mixed_flops,
    l1_gb AS l1_bytes,
    l2_gb AS l2_bytes,
    l3_gb AS l3_bytes,
    dram_gb AS dram_bytes
FROM loops;
