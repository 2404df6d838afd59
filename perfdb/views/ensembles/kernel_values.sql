-- One row per run, kernel and path, with the value of `metric`: a column of `kernels`, of a roofline or of
-- `kernel_signals`, or a metric of Nsight Compute.
CREATE MACRO kernel_values(metric) AS TABLE
SELECT run, path, region, kernel, signature, sampled, try_cast(shown AS DOUBLE) AS value
FROM _derived.kernel_cells(metric);
