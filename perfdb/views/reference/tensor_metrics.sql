-- The floating-point tensor counters and their peaks. Their names differ by chip, so ncu is given a pattern.
CREATE MACRO _derived.tensor_metrics() AS
'regex:^sm__ops_path_tensor_src_(fp|bf|tf)[a-z0-9_]*\.sum(\.peak_sustained)?$';
