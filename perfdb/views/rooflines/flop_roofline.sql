-- One row per profiled kernel and path, or CPU loop, and precision that it computes in.
CREATE VIEW flop_roofline AS
SELECT * FROM _derived.flop_model('_derived.kernel_sums', _derived.kernel_columns());
