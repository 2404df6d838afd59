-- One row per profiled kernel and path: its place on the instruction roofline.
CREATE VIEW instruction_roofline AS
SELECT * FROM _derived.instruction_model('_derived.kernel_sums', _derived.kernel_columns());
