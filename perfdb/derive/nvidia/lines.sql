-- Sums a report's metrics per instruction by source line.
-- Needs: derive/join/places, derive/loading, derive/paths
-- When: nvidia, source_metrics

-- One row per stack and kernel that has such metrics, at its place in the tree. Of a rank's files, one counts.
CREATE TEMP TABLE line_places AS
SELECT DISTINCT ON (offered.file_id, offered.path_id, offered.name_id)
    loading.run, offered.*, matches.path, matches.name_id AS kernel_id
FROM _facts.instruction_launches AS offered
INNER JOIN loading USING (file_id)
INNER JOIN _facts.paths USING (file_id, path_id)
INNER JOIN matches
    ON loading.run = matches.run AND offered.name_id = matches.report_name_id
    AND (offered.path_id = matches.path_id OR matches.nvtx_path = _derived.plain(paths.path))
QUALIFY offered.file_id = min(offered.file_id)
    OVER (PARTITION BY loading.run, coalesce(loading.rank, 0), matches.path, kernel_id);

-- One row per kernel and path: the launches that its lines add up.
CREATE TABLE _derived.line_launches AS
SELECT run, path, kernel_id AS name_id, sum(launches)::BIGINT AS launches FROM line_places GROUP BY ALL;

-- One row per line and chain of inlining. The line is the innermost that is not in the toolkit's or a library's files.
CREATE TEMP TABLE sites AS
WITH frames AS (
    SELECT DISTINCT *, NOT regexp_matches(
        replace(file, '\', '/'),
        '^/usr/(include|lib)/|/targets/[^/]+/include/|(?i:cuda)[^/]*/(v[\d.]+/)?(bin/\.\./)?include/'
        || '|/(site|dist)-packages/(triton|numba\w*|torch|cupy\w*|nvidia)/'
        || '|/include/(c\+\+|cub|thrust|cuda|cute|cutlass|crt|RAJA|Kokkos\w*)/|/hpc_sdk/'
    ) AND line > 0 AS is_own
    FROM _facts.source_sites
    SEMI JOIN loading USING (file_id)
),

marked AS (
    SELECT *, coalesce(max(depth) FILTER (is_own) OVER (PARTITION BY file_id, site_id), 1) AS own_depth FROM frames
)

SELECT
    file_id,
    site_id,
    any_value(file) FILTER (depth = own_depth) AS file,
    nullif(any_value(line) FILTER (depth = own_depth), 0) AS line,
    bool_or(is_own) AS is_own,
    CASE WHEN count(*) > 1 THEN string_agg(file || ':' || line, ' > ' ORDER BY depth) END AS chain
FROM marked
GROUP BY file_id, site_id;

-- One row per kernel, path and line.
CREATE TABLE _derived.line_counts AS
WITH valued AS (
    SELECT run, file_id, path, kernel_id, path_id, instruction, site_id, metric, value
    FROM _facts.instruction_values
    INNER JOIN line_places USING (file_id, path_id, name_id)
    INNER JOIN _facts.metrics USING (metric_id)
),

counted AS (
    SELECT
        run, path, kernel_id,
        max(0) FILTER (metric = 'memory_l2_theoretical_sectors_global_ideal') AS no_excess,
        max(0) FILTER (metric = 'memory_l2_theoretical_sectors_global') AS no_global,
        max(0) FILTER (metric = 'memory_l2_theoretical_sectors_local') AS no_local,
        max(0) FILTER (metric = 'memory_l1_wavefronts_shared_ideal') AS no_conflicts
    FROM valued
    GROUP BY ALL
),

instructions AS (
    SELECT
        run, file_id, path, kernel_id, site_id,
        max(value) FILTER (metric = 'inst_executed') AS issued_instructions,
        max(value) FILTER (metric = 'thread_inst_executed') AS thread_instructions,
        max(value) FILTER (metric = 'thread_inst_executed_true') AS active_instructions,
        max(value) FILTER (metric = 'smsp__pcsamp_sample_count') AS stall_samples,
        max(value) FILTER (metric = 'memory_l2_theoretical_sectors_global') AS global_sectors,
        global_sectors - max(value) FILTER (metric = 'memory_l2_theoretical_sectors_global_ideal') AS excess_sectors,
        max(value) FILTER (metric = 'memory_l1_wavefronts_shared')
        - max(value) FILTER (metric = 'memory_l1_wavefronts_shared_ideal') AS excess_wavefronts,
        max(value) FILTER (metric = 'memory_l2_theoretical_sectors_local') AS local_sectors,
        -- The codes 2 and 4 are loads and stores, and 6 a copy.
        CASE
            WHEN max(value) FILTER (metric = 'memory_type') = 4
                AND coalesce(max(value) FILTER (metric = 'memory_access_type'), 0) NOT IN (2, 4, 6) THEN global_sectors
        END AS atomic_sectors,
        if(atomic_sectors IS NULL, excess_sectors, 0) AS strided_sectors,
        sum(value) FILTER (regexp_matches(metric, 'stalled_(math_pipe|mio|tex)_throttle')) AS throttled_samples
    FROM valued
    WHERE value != 0 OR NOT starts_with(metric, 'memory_l')
    GROUP BY run, file_id, path, kernel_id, site_id, path_id, instruction
),

stalls AS (
    SELECT run, path, kernel_id, file, line, arg_max(reason, (samples, reason)) AS stall
    FROM (
        SELECT run, path, kernel_id, file, line, regexp_extract(metric, 'stalled_(.*)', 1) AS reason,
            sum(value) AS samples
        FROM valued
        LEFT JOIN sites USING (file_id, site_id)
        WHERE reason != ''
        GROUP BY ALL
    ) AS by_reason
    GROUP BY ALL
),

lines AS (
    SELECT
        run, path, kernel_id, file, line, bool_or(is_own) AS is_own, max(file_id) AS file_id,
        list_sort(coalesce(list(DISTINCT chain) FILTER (chain IS NOT NULL), [])) AS chains,
        sum(COLUMNS('_(instructions|samples|sectors|wavefronts)$'))
    FROM instructions
    LEFT JOIN sites USING (file_id, site_id)
    GROUP BY run, path, kernel_id, file, line
)

SELECT
    lines.run, lines.path, lines.kernel_id AS name_id, lines.file, lines.line, is_own, file_id, chains, stall,
    text,
    -- The lists leave out zeros, so a line has 0 only of what its kernel shows to have been counted.
    coalesce(COLUMNS('_instructions$'), 0 * max(COLUMNS('_instructions$')) OVER whole),
    coalesce(COLUMNS('^(excess|strided)_sectors$'), no_excess),
    coalesce(COLUMNS('^(global|atomic)_sectors$'), no_global),
    coalesce(local_sectors, no_local) AS local_sectors,
    coalesce(excess_wavefronts, no_conflicts) AS excess_wavefronts,
    coalesce(COLUMNS('_samples$'), 0 * max(stall_samples) OVER whole)
FROM lines
INNER JOIN counted USING (run, path, kernel_id)
LEFT JOIN (SELECT DISTINCT ON (file_id, file, line) * FROM _facts.source_texts SEMI JOIN loading USING (file_id))
    AS texts
    USING (file_id, file, line)
LEFT JOIN stalls
    ON (lines.run = stalls.run AND lines.path = stalls.path AND lines.kernel_id = stalls.kernel_id)
    AND lines.file IS NOT DISTINCT FROM stalls.file AND lines.line IS NOT DISTINCT FROM stalls.line
WINDOW whole AS (PARTITION BY lines.run, lines.path, lines.kernel_id);

-- One row per kernel, path and opcode.
CREATE TABLE _derived.opcode_sums AS
SELECT run, path, kernel_id AS name_id, opcode, sum(value) AS issued_instructions
FROM _facts.opcode_counts
INNER JOIN line_places USING (file_id, path_id, name_id)
GROUP BY ALL;
