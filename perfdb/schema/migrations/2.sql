CREATE TABLE _facts.issues (file_id BIGINT, issue VARCHAR, message VARCHAR);
CREATE TABLE _facts.arguments (file_id BIGINT, argument VARCHAR, fingerprint INTEGER);
ALTER TABLE _facts.format ADD COLUMN steps VARCHAR;
ALTER TABLE _facts.format ADD COLUMN written_by VARCHAR;
ALTER TABLE _facts.ceiling_overrides ADD COLUMN device VARCHAR;
CREATE OR REPLACE TABLE _facts.metrics AS SELECT *, 'nvidia' AS vendor FROM _facts.metrics;
CREATE OR REPLACE TABLE _facts.files AS
SELECT *, CASE
    WHEN format = 'ncu-rep' THEN ['counters', 'nvidia']
    WHEN format = 'ncu-csv' THEN ['counters', 'nvidia', 'printed']
    WHEN format = 'ncu-text' THEN ['counters', 'nvidia', 'printed', 'console']
    WHEN format IN ('cali', 'caliper-json') THEN ['tree_records']
    WHEN role = 'tree' THEN ['timeline']
    ELSE ['cpu_loops']
END AS holds
FROM _facts.files;
UPDATE _facts.files SET stamp = '' -- loading them again fills in the new tables
WHERE (list_contains(holds, 'timeline') AND role = 'tree') OR (format = 'ncu-rep' AND role = 'report');
ALTER TABLE _facts.gpu_activities ADD COLUMN operator_call BIGINT;
ALTER TABLE _facts.gpu_activities ADD COLUMN inputs_id BIGINT;
ALTER TABLE _facts.gpu_activities ADD COLUMN source_memory VARCHAR;
ALTER TABLE _facts.gpu_activities ADD COLUMN target_memory VARCHAR;

CREATE TABLE _facts.clocks (file_id BIGINT, origin_ns BIGINT);  -- a timeline's time 0, by its host's clock

CREATE TABLE _facts.threads (file_id BIGINT, process_id BIGINT, thread_id BIGINT, name VARCHAR);

CREATE TABLE _facts.host_operators (  -- PyTorch's outermost ones, and a few inside them
    file_id BIGINT, process_id BIGINT, thread_id BIGINT, start_ns BIGINT, end_ns BIGINT, name_id BIGINT
);

CREATE TABLE _facts.operator_inputs (
    file_id BIGINT, inputs_id BIGINT, shapes VARCHAR[], types VARCHAR[], constants VARCHAR[]
);

CREATE TABLE _facts.collectives (
    file_id BIGINT,
    process_id BIGINT,
    correlation BIGINT,
    operation VARCHAR,
    process_group VARCHAR,
    group_size BIGINT,
    elements BIGINT,  -- the greater of input and output
    element_type VARCHAR
);

-- Summed over the launches of a kernel under one stack, except for codes. `instruction` is 0 but for memory metrics.
CREATE TABLE _facts.instruction_values (
    file_id BIGINT, path_id BIGINT, name_id BIGINT, instruction BIGINT, site_id BIGINT, metric_id BIGINT, value DOUBLE
);

CREATE TABLE _facts.instruction_launches (file_id BIGINT, path_id BIGINT, name_id BIGINT, launches BIGINT);

CREATE TABLE _facts.opcode_counts (file_id BIGINT, path_id BIGINT, name_id BIGINT, opcode VARCHAR, value DOUBLE);

-- A line and those that it was inlined into, from the outermost at depth 1.
CREATE TABLE _facts.source_sites (file_id BIGINT, site_id BIGINT, depth INTEGER, file VARCHAR, line BIGINT);

CREATE TABLE _facts.source_texts (file_id BIGINT, file VARCHAR, line BIGINT, text VARCHAR);

-- A name that the user gave now means the newest run under it, and the first takes a number.
CREATE TEMP TABLE new_names AS
WITH families AS (
    SELECT family, arg_max(run, run_number) AS newest
    FROM _facts.runs
    GROUP BY family
    HAVING arg_max(is_named, run_number) AND newest != family
        AND family || '~1' NOT IN (SELECT taken.run FROM _facts.runs AS taken)
)

SELECT unnest([newest, family]) AS old_name, unnest([family, family || '~1']) AS new_name FROM families;

UPDATE _facts.runs SET run = new_name FROM new_names WHERE run = old_name;
UPDATE _facts.files SET run = new_name FROM new_names WHERE run = old_name;
UPDATE _facts.tags SET run = new_name FROM new_names WHERE run = old_name;
UPDATE _facts.ceiling_overrides SET run = new_name FROM new_names WHERE run = old_name;
DROP TABLE new_names;
