-- The roofs of a run that has a timeline but no report: those of its model of GPU, at boost clocks.
-- Needs: derive/loading, derive/nvidia/models
-- Fills: derive/counts/tables
-- When: timeline

CREATE TEMP TABLE timeline_devices AS
SELECT DISTINCT ON (loading.run, device) loading.run, coalesce(text, loading.gpu) AS device, gpu_models.*,
    architectures.* EXCLUDE (compute_capability)
FROM loading
LEFT JOIN _facts.device_attributes ON loading.file_id = device_attributes.file_id
    AND attribute = 'device__attribute_display_name'
INNER JOIN gpu_models ON coalesce(loading.gpu = gpu_models.gpu, regexp_matches(text, name_pattern))
INNER JOIN _derived.architectures USING (compute_capability)
WHERE list_contains(holds, 'timeline')
    AND loading.run NOT IN (SELECT others.run FROM loading AS others WHERE others.role = 'report');

INSERT INTO _derived.devices SELECT run, device, sm_count, 32 FROM timeline_devices;

INSERT INTO _derived.device_roofs
SELECT run, device, roof, 'nominal', sm_count * amount * clock_mhz / 1000
FROM (
    SELECT *, unnest(_derived.tensor_peaks(compute_capability, device, tensor_fp16)
        || [{ 'roof': 'fp32', 'amount': 2 * fp32_fmas }, { 'roof': 'fp64', 'amount': 2 * fp64_fmas }],
        recursive := TRUE)
    FROM timeline_devices
)
UNION ALL
SELECT run, device, 'dram_bandwidth', 'nominal', dram_gb_per_s FROM timeline_devices;
