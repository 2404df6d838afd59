-- One row per launch, with a column per formula input.
PIVOT _derived.known_inputs
ON input IN input_name
USING arg_min(value, preference)
GROUP BY file_id, ordinal
