-- One row per region: the instruction roofline of the profiled kernels at or below it, with ratios from sums.
CREATE VIEW region_instruction_roofline AS
SELECT * FROM _derived.instruction_model('_derived.region_sums', _derived.region_columns());
