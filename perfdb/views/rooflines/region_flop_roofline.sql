-- One row per region and precision: the FLOP roofline of the profiled kernels at or below it, with ratios from sums.
CREATE VIEW region_flop_roofline AS
SELECT * FROM _derived.flop_model('_derived.region_sums', _derived.region_columns());
