-- One row per run and region, with the value of `metric`: a column of `regions` or of a region roofline,
-- a metric of Nsight Compute, or one that Caliper recorded.
CREATE MACRO region_values(metric) AS TABLE
SELECT run, path, region, sampled, try_cast(shown AS DOUBLE) AS value FROM _derived.region_cells(metric);
