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
    ('GH200', 'GH200 (120|480)GB$', 9.0, 132, 1980, 4022.784, 96),
    -- The rest are from data sheets; no report has confirmed them.
    ('H100-NVL', 'H100 NVL$', 9.0, 132, 1785, 3938.304, NULL),
    ('B200', '\bB200$', 10.0, 148, 1965, 7672.32, NULL),
    ('B300', '\bB300\b', 10.3, 148, 2032, 7672.32, NULL),
    ('RTX-3090', 'RTX 3090$', 8.6, 82, 1695, 936.096, 48),
    ('RTX-4090', 'RTX 4090$', 8.9, 128, 2520, 1008.096, NULL),
    ('RTX-5090', 'RTX 5090$', 12.0, 170, 2407, 1792.128, NULL),
    ('RTX-PRO-6000', 'RTX PRO 6000 Blackwell Workstation', 12.0, 188, 2617, 1792.128, NULL),
    ('Xavier', 'Xavier$', 7.2, 8, 1377, 136.5, NULL),
    ('Orin', 'Orin$', 8.7, 16, 1300, 204.8, NULL),
    ('Thor', 'Thor$', 11.0, 20, 1575, 273, NULL)
) AS models (gpu, name_pattern, compute_capability, sm_count, clock_mhz, dram_gb_per_s, l2_slices);

-- One row per compute capability: peaks per cycle, for reports that do not hold them. NULL is unconfirmed.
CREATE VIEW _derived.architectures AS
SELECT
    compute_capability::DOUBLE AS compute_capability,
    l2_return_sectors,  -- per slice, towards the SMs: the L2 roof
    l2_lookup_sectors,  -- per slice: what lts__t_sectors is a percentage of; inferred for 7.5 and 8.9
    fp32_fmas,  -- per SM
    fp64_fmas,
    fp16_fmas,
    tensor_fp16  -- dense operations
FROM (
    VALUES
    (7.0, 1, 1, 64, 32, 64, 1024),
    (7.2, 1, 1, 64, 2, 64, 1024),
    (7.5, 1, 1, 64, 2, 64, 1024),
    (8.0, 2, 2, 64, 32, 128, 2048),
    (8.6, 1, 1, 128, 2, 64, 1024),
    (8.7, 1, 1, 128, 2, 128, 2048),
    (8.9, 2, 2, 128, 2, 64, 1024),
    (9.0, 2, 3, 128, 64, 128, 4096),
    (10.0, NULL, NULL, 128, 64, 128, 8192),
    (10.3, NULL, NULL, 128, 2, 128, 8192),
    (11.0, NULL, NULL, 128, 2, NULL, 8192),
    (12.0, NULL, NULL, 128, 2, 64, 1024),
    (12.1, NULL, NULL, 128, 2, 64, 1024)
) AS peaks (compute_capability, l2_return_sectors, l2_lookup_sectors, fp32_fmas, fp64_fmas, fp16_fmas, tensor_fp16);

-- Dense tensor operations per SM and cycle, by precision. Consumer chips accumulate in FP32 at half the rate.
CREATE MACRO _derived.tensor_peaks(capability, device, fp16) AS
list_filter(list_transform([
    { 'roof': 'tensor_fp16', 'times': 1 },
    { 'roof': 'tensor_bf16', 'times': CASE WHEN capability >= 8 THEN 1 END },
    { 'roof': 'tensor_tf32', 'times': CASE WHEN capability >= 8 THEN 0.5 END },
    { 'roof': 'tensor_fp8', 'times': CASE WHEN capability >= 8.9 THEN 2 END },
    { 'roof': 'tensor_fp4', 'times': CASE WHEN capability IN (10, 11) THEN 4 END },
    { 'roof': 'tensor_int8', 'times': CASE WHEN capability > 7 AND capability != 10.3 THEN 2 END },
    { 'roof': 'tensor_fp64', 'times': CASE WHEN capability IN (8, 9) THEN 1 / 16 WHEN capability = 10 THEN 1 / 64 END }
], lambda one: {
    'roof': one.roof,
    'amount': fp16 * one.times
    / if(one.roof != 'tensor_int8' AND regexp_matches(coalesce(device, ''), 'GeForce|^RTX-\d|A10G'), 2, 1)
}), lambda one: one.amount > 0);
