-- One row per launch, with its place, its device and its formula inputs side by side.
SELECT
    matches.run,
    loading.rank,
    matches.nvtx_path,
    matches.path,
    matches.name_id,
    matches.match,
    launches.* EXCLUDE (name_id, device_key),
    device_specs.* EXCLUDE (run, file_id, device_key),
    inputs.* EXCLUDE (file_id, ordinal),
    tensor_inputs.* EXCLUDE (file_id, ordinal)
FROM _facts.launches
INNER JOIN matches
    ON (launches.file_id = matches.file_id AND launches.path_id = matches.path_id)
    AND launches.name_id = matches.report_name_id
INNER JOIN loading ON launches.file_id = loading.file_id
INNER JOIN device_specs
    ON launches.file_id = device_specs.file_id AND launches.device_key IS NOT DISTINCT FROM device_specs.device_key
LEFT JOIN inputs ON launches.file_id = inputs.file_id AND launches.ordinal = inputs.ordinal
LEFT JOIN tensor_inputs ON launches.file_id = tensor_inputs.file_id AND launches.ordinal = tensor_inputs.ordinal
