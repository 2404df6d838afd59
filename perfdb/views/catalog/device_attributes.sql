-- One row per run, device and attribute. Timelines give a few of them too, under Nsight Compute's names.
CREATE VIEW device_attributes AS
WITH described AS (
    SELECT
        files.run,
        recorded.*,
        max(recorded.text) FILTER (recorded.attribute = 'device__attribute_display_name') OVER one_device AS device,
        max(recorded.value) FILTER (recorded.attribute = 'device__attribute_device_index') OVER one_device
            AS device_index
    FROM _facts.device_attributes AS recorded
    INNER JOIN _facts.files USING (file_id)
    WINDOW one_device AS (PARTITION BY files.run, file_id, recorded.device_key)
)

SELECT DISTINCT
    run,
    -- device: The GPU's model; NULL if unknown, or where a row covers several models.
    device,
    -- device_index: Which GPU of its node it was.
    device_index::INTEGER AS device_index,
    -- metric: The attribute's name.
    attribute AS metric,
    -- value: Its number, if it is one. Clocks are in kHz.
    value,
    -- text: Its text; also the exact digits of an integer too large for `value`.
    text
FROM described;
