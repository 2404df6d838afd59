-- Tensor operations, each counted once, and the peak of the very path that ran them.
-- Needs: derive/helpers, derive/nvidia/launches
-- When: nvidia

-- One row per launch and tensor path. The paths form two overlapping families, by operand type and by instruction.
-- In each, a name without a destination or a sparsity is the parent of those with one.
CREATE TEMP TABLE tensor_paths AS
WITH counters AS (
    SELECT
        file_id,
        ordinal,
        regexp_extract(
            input,
            'tensor_(?:op_([a-z0-9]+)_)?src_(\w+?)(?:_dst_([a-z0-9]+))?(?:_sparsity_(on|off))?\.',
            ['instruction', 'source', 'destination', 'sparsity']
        ) AS tensor_path,
        max(value) FILTER (input LIKE '%.sum') AS total,
        max(value) FILTER (input LIKE '%.per_cycle_elapsed') AS per_cycle,
        max(value) FILTER (input LIKE '%.peak_sustained') AS stated_peak
    FROM sliced_inputs
    WHERE input LIKE 'sm__ops_path_tensor_%'
    GROUP BY ALL
),

paths AS (
    SELECT
        launch_id, run, device, capability, cycles, tensor_pct, stated_peak, unnest(tensor_path),
        coalesce(total, per_cycle * cycles) AS flops
    FROM counters
    INNER JOIN launch_inputs USING (file_id, ordinal)
),

-- Only the paths that ran have to be set against each other.
related AS (
    SELECT
        child.launch_id, child.instruction, child.source, child.destination, child.sparsity,
        bool_or(other.destination IN ('', child.destination) AND other.sparsity IN ('', child.sparsity)) AS has_parent,
        bool_or(child.destination IN ('', other.destination) AND child.sparsity IN ('', other.sparsity)) AS has_child
    FROM (FROM paths WHERE flops > 0) AS child
    INNER JOIN (FROM paths WHERE flops > 0) AS other USING (launch_id, instruction, source)
    WHERE child.destination != other.destination OR child.sparsity != other.sparsity
    GROUP BY ALL
)

SELECT
    paths.*,
    -- A list of types shares one instruction: Turing has only FP16 of its three, and the others run as FP8.
    'tensor_' || CASE WHEN source ^@ 'fp16_' THEN 'fp16' WHEN source ^@ 'fp4_fp6' THEN 'fp8'
        ELSE source END AS precision,
    has_parent IS NOT TRUE AS is_outermost,
    has_child IS NOT TRUE AS is_innermost,
    -- Since Ampere a parent's peak is its sparse child's, which only a rate above the dense peak can have used.
    CASE
        WHEN sparsity != '' OR coalesce(capability, 8) < 8 OR source IN ('fp64', 'int1') THEN stated_peak
        WHEN flops / cycles > 0.51 * stated_peak THEN stated_peak
        WHEN capability = 9 AND instruction IN ('hmma', 'imma') THEN stated_peak / 1.5
        ELSE stated_peak / 2
    END AS peak
FROM paths
LEFT JOIN related USING (launch_id, instruction, source, destination, sparsity);

-- One row per launch and precision. The family by instruction has the truer peaks, if it has all the operations.
CREATE TEMP TABLE tensor_work AS
WITH families AS (
    SELECT
        launch_id,
        precision,
        instruction != '' AS by_instruction,
        any_value(capability) AS capability,
        any_value(cycles * tensor_pct / 100) AS busy_cycles,
        sum(flops) FILTER (is_outermost) AS operations,
        operations * _derived.ratio(sum(flops / peak) FILTER (is_innermost), sum(flops) FILTER (is_innermost))
            AS least_cycles,
        bool_or(instruction IN ('hmma', 'imma') AND flops > 0) AS is_warp_level
    FROM tensor_paths
    WHERE flops IS NOT NULL
    GROUP BY launch_id, precision, by_instruction
)

SELECT
    launch_id,
    precision,
    operations AS flops,
    least_cycles,
    -- Hopper and its data-centre successors reach their peak only with newer instructions than mma.sync, which keeps
    -- the pipe busy at least half as long again as its operations need.
    capability BETWEEN 9 AND 11 AND operations > 0 AND precision != 'tensor_fp64' AND CASE
        WHEN by_instruction THEN is_warp_level
        ELSE busy_cycles > 1.35 * sum(least_cycles) OVER (PARTITION BY launch_id, by_instruction)
    END AS is_older
FROM families
QUALIFY row_number() OVER (
    PARTITION BY launch_id, precision ORDER BY operations * if(by_instruction, 1.01, 1) DESC, by_instruction DESC
) = 1;
