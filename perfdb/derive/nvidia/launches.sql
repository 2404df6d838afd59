-- Each launch with its device and its formula inputs side by side.
-- Needs: derive/helpers, derive/join/places, derive/loading, derive/nvidia/models, derive/nvidia/values
-- When: nvidia

-- One row per launch and input, for the slice of launches that is being read.
CREATE TEMP VIEW sliced_inputs AS
SELECT *
FROM (
    SELECT file_id, ordinal, input, preference, value
    FROM _facts.metric_values
    SEMI JOIN (SELECT * FROM loading WHERE list_contains(holds, 'nvidia') AND NOT is_extra) USING (file_id)
    INNER JOIN wanted_metrics USING (metric_id)
    UNION ALL
    SELECT * FROM borrowed_inputs
)
WHERE ordinal BETWEEN getvariable('first_ordinal') AND getvariable('last_ordinal') AND value IS NOT NULL;

-- One row per launch, with a column per input.
CREATE TEMP TABLE inputs AS
PIVOT sliced_inputs
ON input IN input_name
USING arg_min(value, preference)
GROUP BY file_id, ordinal;

-- One row per device of a report. Without attributes of its own, it takes those of `--gpu`,
-- or else of the one model that the run's other files name.
CREATE TEMP TABLE device_specs AS
WITH recorded AS (
    SELECT
        run,
        file_id,
        device_key,
        max(text) FILTER (attribute = 'device__attribute_display_name') AS device,
        max(value) FILTER (attribute = 'device__attribute_compute_capability_major')
        + max(value) FILTER (attribute = 'device__attribute_compute_capability_minor') / 10 AS compute_capability,
        max(value) FILTER (attribute = 'device__attribute_multiprocessor_count') AS sm_count,
        max(value) FILTER (attribute = 'device__attribute_max_ipc_per_multiprocessor') AS issue_width,
        max(value) FILTER (attribute = 'device__attribute_clock_rate') * 1e3 AS boost_hz,
        max(value) FILTER (attribute = 'device__attribute_l2s_count') AS l2_slices,
        -- Two transfers a cycle, eight bits a byte.
        max(value) FILTER (attribute = 'device__attribute_global_memory_bus_width') / 4 AS dram_bytes_per_cycle,
        coalesce(
            max(value) FILTER (attribute = 'device__attribute_memory_clock_rate') * 1e3 * dram_bytes_per_cycle,
            max(value) FILTER (attribute = 'device__attribute_memory_bandwidth')
        ) AS nominal_dram_bytes_per_s
    FROM _facts.device_attributes
    INNER JOIN loading USING (file_id)
    GROUP BY run, file_id, device_key
),

of_run AS (
    SELECT run, max(COLUMNS(* EXCLUDE (run, file_id, device_key)))
    FROM recorded
    WHERE device IS NOT NULL
    GROUP BY run
    HAVING min(device) = max(device)
),

used AS (
    SELECT DISTINCT run, file_id, device_key, gpu FROM _facts.launches INNER JOIN loading USING (file_id)
    WHERE list_contains(holds, 'nvidia')
),

chosen AS (
    SELECT used.*, own.compute_capability AS own_capability, described.* EXCLUDE (run, file_id, device_key)
    FROM used
    LEFT JOIN recorded AS own USING (run, file_id, device_key)
    LEFT JOIN (SELECT * FROM recorded UNION ALL BY NAME SELECT * FROM of_run) AS described
        ON used.run = described.run AND CASE
            WHEN own.device IS NOT NULL THEN own.file_id = described.file_id AND own.device_key = described.device_key
            WHEN used.gpu IS NULL AND described.file_id IS NULL
                THEN coalesce(own.compute_capability = described.compute_capability, TRUE)
        END
)

SELECT
    chosen.run,
    chosen.file_id,
    chosen.device_key,
    coalesce(chosen.device, models.gpu) AS device,
    coalesce(chosen.own_capability, chosen.compute_capability, models.compute_capability) AS capability,
    CASE WHEN chosen.device IS NULL AND capability != models.compute_capability THEN models.gpu END AS wrong_gpu,
    coalesce(chosen.sm_count, models.sm_count) AS sm_count,
    coalesce(chosen.issue_width, 4) AS issue_width,
    coalesce(chosen.boost_hz, models.clock_mhz * 1e6) AS boost_hz,
    coalesce(chosen.l2_slices, models.l2_slices) AS l2_slices,
    chosen.dram_bytes_per_cycle,
    coalesce(chosen.nominal_dram_bytes_per_s, models.dram_gb_per_s * 1e9) AS nominal_dram_bytes_per_s,
    architectures.* EXCLUDE (compute_capability)
FROM chosen
LEFT JOIN gpu_models AS models
    ON CASE
        WHEN chosen.device IS NULL THEN chosen.gpu = models.gpu
        ELSE regexp_matches(chosen.device, models.name_pattern) AND chosen.sm_count = models.sm_count
    END
LEFT JOIN _derived.architectures
    ON architectures.compute_capability
    = coalesce(chosen.own_capability, chosen.compute_capability, models.compute_capability);

-- Refuses the load.
SELECT format('{} is from compute capability {:.1f}, not a {}; correct --gpu', file, capability, wrong_gpu)
FROM device_specs
INNER JOIN loading USING (file_id)
WHERE wrong_gpu IS NOT NULL;

CREATE TEMP TABLE launch_inputs AS
SELECT
    places.*,
    device_specs.* EXCLUDE (run, file_id, device_key),
    inputs.* EXCLUDE (file_id, ordinal),
    coalesce(duration_ns, 1e9 * _derived.ratio(sm_cycles, sm_hz)) AS time_ns,
    sm_hz * time_ns / 1e9 AS cycles
FROM _derived.launch_places AS places
INNER JOIN device_specs
    ON places.file_id = device_specs.file_id AND places.device_key IS NOT DISTINCT FROM device_specs.device_key
LEFT JOIN inputs ON places.file_id = inputs.file_id AND places.ordinal = inputs.ordinal;
