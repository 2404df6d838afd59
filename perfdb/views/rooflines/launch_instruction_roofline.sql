-- One row per launch: its place on the instruction roofline. A call tree does not time single launches.
CREATE VIEW launch_instruction_roofline AS
SELECT * FROM _derived.instruction_model(
    '_derived.launch_sums',
    ['run', 'launch_id', 'ordinal', 'path', 'region', 'kernel', 'signature', 'launches', 'duration_ns', 'device']
);
