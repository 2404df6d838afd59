-- One row per compute capability: peaks per cycle, for reports that do not hold them. NULL is unconfirmed.
CREATE VIEW _derived.architectures AS
SELECT
    compute_capability::DOUBLE AS compute_capability,
    l2_return_sectors,  -- per slice, towards the SMs: the L2 roof
    l2_lookup_sectors,  -- per slice: what lts__t_sectors is a percentage of; inferred for 7.5 and 8.9
    fp32_fmas,  -- per SM
    fp64_fmas,
    fp16_fmas
FROM (
    VALUES
    (7.0, 1, 1, 64, 32, 64),
    (7.5, 1, 1, 64, 2, NULL),
    (8.0, 2, 2, 64, 32, 128),
    (8.6, 1, 1, 128, 2, NULL),
    (8.9, 2, 2, 128, 2, NULL),
    (9.0, 2, 3, 128, 64, 128)
) AS peaks (compute_capability, l2_return_sectors, l2_lookup_sectors, fp32_fmas, fp64_fmas, fp16_fmas);
