-- Inside a kernel: its lines, stalls and opcodes.
-- Needs: derive/helpers, derive/nvidia/lines, derive/paths, derive/tree/nodes, views/findings/signals

-- One row per kernel, path and source line, over the launches that have source metrics. Lines add up to their kernel.
-- Other columns: kernels
CREATE VIEW source_lines AS
SELECT
    run,
    _derived.folded(line_counts.path) AS path,
    _derived.region_of(_derived.folded(line_counts.path)) AS region,
    kernel,
    signature,
    -- file: The source file; NULL without a line table. Code from the toolkit's headers counts where it is used.
    file,
    -- line: Its line, from 1.
    line,
    -- text: The line itself, where the report embeds the source.
    any_value(text) AS text,
    -- issued_instructions: Instructions that warps executed.
    sum(issued_instructions) AS issued_instructions,
    -- thread_instructions: Instructions that threads executed.
    sum(thread_instructions) AS thread_instructions,
    -- stall_samples: How often a warp was sampled here: where it waits, which may be after the line at fault.
    sum(stall_samples) AS stall_samples,
    -- stall: The commonest reason in those samples.
    arg_max(stall, stall_samples) AS stall,
    -- excess_sectors: Sectors of global memory beyond those that contiguous accesses would take.
    sum(excess_sectors) AS excess_sectors,
    -- excess_wavefronts: Wavefronts of shared memory beyond those that accesses without conflicts would take.
    sum(excess_wavefronts) AS excess_wavefronts,
    -- local_sectors: Sectors of local memory.
    sum(local_sectors) AS local_sectors,
    -- atomic_sectors: Sectors of global atomics.
    sum(atomic_sectors) AS atomic_sectors,
    -- inlined: Each chain of inlining that passes through it, from the outermost caller, as `a.cu:9 > b.h:2`.
    list_sort(list_distinct(flatten(list(chains)))) AS inlined
FROM _derived.line_counts
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id)
GROUP BY ALL;

-- `source_lines` with each line's greatest share of any of its kernel's costs.
CREATE VIEW _derived.line_shares AS
SELECT
    *,
    100 * _derived.ratio(issued_instructions, sum(issued_instructions) OVER whole) AS instruction_pct,
    100 * _derived.ratio(stall_samples, sum(stall_samples) OVER whole) AS stall_pct,
    greatest(
        instruction_pct, stall_pct,
        100 * _derived.ratio(list_sum([excess_sectors, local_sectors, atomic_sectors]),
            sum(list_sum([excess_sectors, local_sectors, atomic_sectors])) OVER whole),
        100 * _derived.ratio(excess_wavefronts, sum(excess_wavefronts) OVER whole)
    ) AS greatest_pct
FROM source_lines
WINDOW whole AS (PARTITION BY run, path, signature);

-- One row per kernel, path and cause: the line of the user's that does most of it.
CREATE VIEW _derived.guilty_lines AS
SELECT run, path, signature, finding, file, line, text
FROM (
    SELECT run, _derived.folded(line_counts.path) AS path, name_id, file, line, text, unnest([
        { 'finding': 'uncoalesced_access', 'amount': strided_sectors },
        { 'finding': 'bank_conflicts', 'amount': excess_wavefronts },
        { 'finding': 'local_memory', 'amount': local_sectors },
        { 'finding': 'atomic_contention', 'amount': atomic_sectors },
        { 'finding': 'divergence', 'amount': 32 * issued_instructions - active_instructions },
        -- A warp that waits for a full pipe is sampled at the instruction that needs it.
        { 'finding': 'fp64_heavy', 'amount': throttled_samples },
        { 'finding': 'special_functions', 'amount': throttled_samples }
    ], recursive := TRUE)
    FROM _derived.line_counts
    WHERE is_own
) AS amounts
INNER JOIN _facts.kernel_names USING (name_id)
WHERE amount > 0
QUALIFY row_number() OVER (PARTITION BY run, path, signature, finding ORDER BY amount DESC, file ASC, line ASC) = 1;

-- One row per kernel, path and reason for which its warps stall.
-- Other columns: kernels
CREATE VIEW kernel_stalls AS
SELECT
    run, path, _derived.region_of(path) AS region, kernel, signature,
    -- reason: Nsight Compute's name for it.
    reason,
    -- pct: Its share of the warps' time.
    pct
FROM _derived.stall_sums
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id);

-- One row per kernel, path and opcode, where the report has the section InstructionStats.
-- Other columns: source_lines
CREATE VIEW kernel_opcodes AS
SELECT
    run, _derived.folded(opcode_sums.path) AS path, _derived.region_of(_derived.folded(opcode_sums.path)) AS region,
    kernel, signature,
    -- opcode: Such as `FFMA`.
    opcode,
    sum(issued_instructions) AS issued_instructions
FROM _derived.opcode_sums
INNER JOIN _derived.kernel_labels USING (run, name_id)
INNER JOIN _facts.kernel_names USING (name_id)
GROUP BY ALL;

-- One row per source line and cost that changed by over a twentieth of its kernel's, between two runs.
-- Lines are paired by their text, so that an edit may shift them; without text, by their order in the file.
-- Other columns: source_lines
CREATE MACRO compare_lines(a, b) AS TABLE
WITH lines AS (
    SELECT
        *,
        run = b AS is_new,
        parse_filename(file) AS name,
        CASE WHEN bool_and(text IS NOT NULL) OVER (PARTITION BY path, kernel) THEN regexp_replace(text, '\s', '', 'g')
            ELSE '' END
            AS wording
    FROM source_lines
    WHERE run IN (a, b) AND line IS NOT NULL
    QUALIFY min(run) OVER (PARTITION BY path, kernel) != max(run) OVER (PARTITION BY path, kernel)
),

-- Costs are per launch, since the two may have profiled different numbers of launches.
costs AS (
    UNPIVOT (
        SELECT
            path, region, kernel, is_new, file, line, text, name, wording,
            row_number() OVER (PARTITION BY run, path, kernel, name, wording ORDER BY line) AS nth,
            COLUMNS('^(issued_instructions|excess_\w+|\w+_sectors)$') / launches
        FROM lines
        INNER JOIN (
            SELECT run, _derived.folded(line_launches.path) AS path, kernel, sum(launches) AS launches
            FROM _derived.line_launches
            INNER JOIN _derived.kernel_labels USING (run, name_id)
            GROUP BY ALL
        ) AS counted USING (run, path, kernel)
    ) ON issued_instructions, excess_sectors, excess_wavefronts, local_sectors,
    atomic_sectors INTO NAME cost VALUE amount
),

paired AS (
    SELECT
        path, region, kernel, cost, arg_max(file, is_new) AS file, arg_max(text, is_new) AS text,
        max(line) FILTER (NOT is_new) AS a_line, max(line) FILTER (is_new) AS b_line,
        coalesce(sum(amount) FILTER (NOT is_new), 0) AS a_value, coalesce(sum(amount) FILTER (is_new), 0) AS b_value
    FROM (
        SELECT * FROM costs
        -- What only one run counted has not changed.
        QUALIFY min(is_new) OVER (PARTITION BY path, kernel, cost) != max(is_new) OVER (PARTITION BY path, kernel, cost)
    ) AS counted_in_both
    GROUP BY path, region, kernel, cost, name, wording, nth
)

SELECT
    path,
    region,
    kernel,
    file,
    -- a_line: Its number in A; NULL if it is new or was edited.
    a_line,
    -- b_line: Its number in B, likewise.
    b_line,
    text,
    -- cost: A column of `source_lines`.
    cost,
    -- a_value: That cost in a launch of A.
    a_value,
    -- b_value: In one of B.
    b_value
FROM paired
WINDOW whole AS (PARTITION BY path, kernel, cost)
QUALIFY abs(b_value - a_value) > greatest(sum(a_value) OVER whole, sum(b_value) OVER whole) / 20;
