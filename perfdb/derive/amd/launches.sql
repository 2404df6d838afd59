-- Each dispatch with its device and its formula inputs side by side.
-- Needs: derive/amd/chips, derive/join/extra_reports, derive/join/places, derive/loading
-- When: amd

-- One row per device of a report. `sysinfo.csv` can be wrong about dies and channels, so the chip's own figures count.
CREATE TEMP TABLE amd_devices AS
WITH recorded AS (
    SELECT
        file_id,
        device_key,
        max(text) FILTER (attribute = 'device__attribute_display_name') AS device,
        max(text) FILTER (attribute = 'gpu_arch') AS arch,
        nullif(max(value) FILTER (attribute = 'cu_per_gpu'), 0) AS cus,
        nullif(max(value) FILTER (attribute = 'max_sclk'), 0) / 1000 AS ghz,
        nullif(max(value) FILTER (attribute = 'max_mclk'), 0) AS memory_mhz,
        max(value) FILTER (attribute = 'num_xcd') AS recorded_dies,
        max(value) FILTER (attribute = 'chip_id') AS chip_id
    FROM _facts.device_attributes
    SEMI JOIN loading USING (file_id)
    GROUP BY ALL
)

SELECT
    *,
    cus * ghz AS cycles_per_ns,
    greatest(ceil(cus / most_cus_per_die), recorded_dies) AS dies,
    -- The MI325X is an MI300X with faster memory.
    32 * hbm_channels * coalesce(memory_mhz, if(chip_id = 29861 OR device LIKE '%MI325%', 1500, usual_memory_mhz))
        / 1000
        AS hbm_bytes_per_ns
FROM (
    SELECT DISTINCT run, file_id, device_key FROM _facts.launches INNER JOIN loading USING (file_id)
    WHERE list_contains(holds, 'amd') AND NOT is_extra
) AS used
LEFT JOIN recorded USING (file_id, device_key)
LEFT JOIN _derived.amd_chips USING (arch);

CREATE TEMP TABLE amd_metrics AS
SELECT DISTINCT metric_id, input FROM _derived.amd_inputs INNER JOIN _facts.metrics USING (metric);

CREATE TEMP VIEW amd_values AS
SELECT file_id, ordinal, input, value
FROM (
    SELECT file_id, ordinal, metric_id, value FROM _facts.metric_values SEMI JOIN amd_devices USING (file_id)
    UNION ALL
    SELECT file_id, ordinal, metric_id, value FROM _derived.borrowed_values SEMI JOIN amd_devices USING (file_id)
) AS recorded
INNER JOIN amd_metrics USING (metric_id);

CREATE TEMP TABLE amd_pivot AS
PIVOT amd_values
ON input IN amd_input
USING max(value)
GROUP BY file_id, ordinal;

-- One row per dispatch. Only its time is read on a chip whose counters may mean other things.
CREATE TEMP TABLE dispatches AS
SELECT
    places.launch_id,
    places.name_id,
    places.grid_size,
    amd_devices.*,
    amd_pivot.time_ns,
    if(line_bytes IS NOT NULL, COLUMNS(amd_pivot.* EXCLUDE (file_id, ordinal, time_ns)), NULL)
FROM _derived.launch_places AS places
INNER JOIN amd_devices
    ON places.file_id = amd_devices.file_id AND places.device_key IS NOT DISTINCT FROM amd_devices.device_key
LEFT JOIN amd_pivot ON places.file_id = amd_pivot.file_id AND places.ordinal = amd_pivot.ordinal;
