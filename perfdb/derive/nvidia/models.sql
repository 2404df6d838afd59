-- NVIDIA's chips, for files that do not describe theirs.

-- One row per GPU that `load --gpu` knows, for files without device attributes.
CREATE VIEW gpu_models AS
SELECT
    -- gpu: The name that `--gpu` takes.
    gpu,
    -- name_pattern: Regular expression for the names that the driver gives it.
    name_pattern,
    -- compute_capability: Such as 9.0.
    compute_capability::DOUBLE AS compute_capability,
    -- sm_count: Streaming multiprocessors.
    sm_count,
    -- clock_mhz: Boost clock.
    clock_mhz,
    -- dram_gb_per_s: Theoretical DRAM bandwidth.
    dram_gb_per_s::DOUBLE AS dram_gb_per_s,
    -- l2_slices: L2 slices; NULL where no report or white paper confirms the number.
    l2_slices
FROM (
    VALUES
    ('V100', 'V100-SXM2', 7.0, 80, 1530, 898.048, 64),
    ('V100-PCIe', 'V100-PCIE', 7.0, 80, 1380, 898.048, 64),
    ('T4', '\bT4$', 7.5, 40, 1590, 320.064, NULL),
    ('A100-40GB', 'A100-.*40GB$', 8.0, 108, 1410, 1555.2, 80),
    ('A100-80GB', 'A100-SXM.*80GB$', 8.0, 108, 1410, 2039.04, 80),
    ('A100-80GB-PCIe', 'A100 80GB PCIe$', 8.0, 108, 1410, 1935.36, 80),
    ('A10G', '\bA10G$', 8.6, 80, 1710, 600.096, 48),
    ('A40', '\bA40$', 8.6, 84, 1740, 696.096, 48),
    ('L4', '\bL4$', 8.9, 58, 2040, 300.048, NULL),
    ('L40S', '\bL40S$', 8.9, 142, 2520, 864.096, NULL),
    ('H100', 'H100 80GB HBM3$', 9.0, 132, 1980, 3352.32, 80),
    ('H100-PCIe', 'H100 PCIe$', 9.0, 114, 1755, 2039.04, 80),
    ('H200', '\bH200$', 9.0, 132, 1980, 4814.304, 96),
    ('GH200', 'GH200 (120|480)GB$', 9.0, 132, 1980, 4022.784, 96)
) AS models (gpu, name_pattern, compute_capability, sm_count, clock_mhz, dram_gb_per_s, l2_slices);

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
