-- One row per launch with tensor counters: FLOPs and the peak per cycle, by the precision of the operands.
-- The counters form two overlapping families, by operand type and by instruction, each with parents and children.
WITH counters AS (
    SELECT
        file_id,
        ordinal,
        regexp_extract(
            input,
            'tensor_(?:op_([a-z0-9]+)_)?src_(\w+?)(?:_dst_([a-z0-9]+))?(?:_sparsity_(on|off))?\.',
            ['instruction', 'source', 'destination', 'sparsity']
        ) AS tensor_path,
        coalesce(
            max(value) FILTER (input LIKE '%.sum'),
            max(value * inputs.sm_hz * inputs.duration_ns / 1e9) FILTER (input LIKE '%.per_cycle_elapsed')
        ) AS flops,
        max(value) FILTER (input LIKE '%.peak_sustained') AS peak
    FROM _derived.known_inputs
    INNER JOIN inputs USING (file_id, ordinal)
    WHERE input LIKE 'sm__ops_path_tensor_%'
    GROUP BY ALL
),

paths AS (
    SELECT * FROM (SELECT file_id, ordinal, flops, peak, unnest(tensor_path) FROM counters)
    WHERE regexp_matches(source, '^(fp|bf|tf)')  -- integer paths are not FLOPs
),

outermost AS (
    SELECT paths.*
    FROM paths
    ANTI JOIN paths AS parent
        ON (paths.file_id = parent.file_id AND paths.ordinal = parent.ordinal)
        AND (paths.source = parent.source AND paths.instruction = parent.instruction AND parent.flops IS NOT NULL)
        AND parent.destination IN ('', paths.destination)
        AND parent.sparsity IN ('', paths.sparsity)
        AND (paths.destination != parent.destination OR paths.sparsity != parent.sparsity)
),

families AS (
    SELECT file_id, ordinal, source, instruction = '' AS by_operand, sum(flops) AS flops FROM outermost GROUP BY ALL
),

-- A parent's peak is that of its sparse child, twice the dense one.
peaks AS (
    SELECT
        file_id,
        ordinal,
        source,
        CASE
            WHEN bool_or(sparsity = 'on' AND flops > 0) THEN max(peak)
            ELSE max(peak) FILTER (sparsity = 'off')
        END AS stated_peak,
        max(peak) FILTER (sparsity = '') AS parent_peak
    FROM paths
    GROUP BY ALL
),

precisions AS (
    SELECT file_id, ordinal, 'tensor_' || source AS precision, max(flops) AS flops, stated_peak, parent_peak
    FROM families
    INNER JOIN peaks USING (file_id, ordinal, source)
    GROUP BY ALL
)

SELECT
    file_id,
    ordinal,
    list({ 'precision': precision, 'stated_peak': stated_peak, 'parent_peak': parent_peak }) AS tensor_peaks,
    sum(flops) FILTER (precision = 'tensor_fp64') AS tensor_fp64_flops,
    sum(flops) FILTER (precision = 'tensor_tf32') AS tensor_tf32_flops,
    sum(flops) FILTER (precision = 'tensor_bf16') AS tensor_bf16_flops,
    sum(flops) FILTER (precision = 'tensor_fp16') AS tensor_fp16_flops,
    sum(flops) FILTER (precision = 'tensor_fp8') AS tensor_fp8_flops,
    sum(flops) FILTER (precision = 'tensor_fp4') AS tensor_fp4_flops
FROM precisions
GROUP BY ALL
