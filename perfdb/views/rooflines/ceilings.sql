-- The roofs that the models are set against.
-- Needs: derive/counts/gaps, derive/counts/tables

-- One row per run, model of device and roof. The first that exists counts: yours for the session, as in
-- `SET VARIABLE ceilings = MAP {'dram': 25.9}`; yours for the run; yours for the model; then as in `source`.
-- Other columns: runs
CREATE VIEW ceilings AS
WITH given AS (
    SELECT run, device, roof, value, CASE WHEN run IS NULL THEN 3 ELSE 2 END AS precedence FROM _facts.ceiling_overrides
    UNION ALL
    SELECT NULL, NULL, unnest(map_entries(getvariable('ceilings')::MAP (VARCHAR, DOUBLE)), recursive := TRUE), 1
),

offers AS (
    SELECT *, 3 + list_position(['benchmark', 'measured', 'estimated', 'nominal'], source) AS precedence
        FROM _derived.device_roofs
    UNION ALL
    -- A GPU's memory roofs are one roof in two units, and can be given in either.
    SELECT
        devices.run,
        devices.device,
        CASE WHEN roof IN ('l1', 'l2', 'dram') THEN roof || '_bandwidth' WHEN roof = 'shared' THEN 'l1_bandwidth'
            ELSE roof END,
        'user',
        value * CASE WHEN roof IN ('l1', 'l2', 'dram') THEN 32 WHEN roof = 'shared' THEN 128 ELSE 1 END,
        precedence
    FROM _derived.devices
    INNER JOIN given
        ON coalesce(devices.run = given.run, TRUE) AND (given.device IS NULL OR devices.device = given.device)
    WHERE devices.warp_size IS NOT NULL OR roof NOT IN ('issue', 'l1', 'l2', 'dram')
),

chosen AS (
    SELECT
        run,
        device,
        roof,
        arg_min(offers.value, precedence) AS value,
        arg_min(source, precedence) AS source,
        arg_min(offers.value, precedence) FILTER (offers.source IN ('user', 'benchmark', 'nominal') OR device = 'CPU')
            AS nominal_value,
        unnest(CASE
            WHEN device = 'CPU' OR roof NOT LIKE '%_bandwidth' THEN [1]
            WHEN roof = 'shared_bandwidth' THEN [1, 128]
            WHEN roof = 'l1_bandwidth' AND NOT bool_or(roof = 'shared_bandwidth') OVER (PARTITION BY run, device)
                THEN [1, 32, 128]
            ELSE [1, 32]
        END) AS bytes
    FROM offers
    GROUP BY run, device, roof
)

SELECT
    run,
    -- device: The model of GPU, or `CPU`; NULL if unknown.
    device,
    -- roof: `issue`, `l1`, `l2`, `dram`, `shared` (L1 in wavefronts), a level's `_bandwidth`, or a precision.
    CASE bytes WHEN 128 THEN 'shared' WHEN 32 THEN replace(chosen.roof, '_bandwidth', '') ELSE chosen.roof END AS roof,
    -- value: The roof for Nsight Compute's times: at the clocks that the report measured, where it has them.
    chosen.value / bytes AS value,
    -- unit: `GIPS`, `GTXN/s` (a transaction is 32 bytes), `GB/s` or `GFLOP/s`.
    CASE
        WHEN bytes > 1 THEN 'GTXN/s'
        WHEN chosen.roof LIKE '%_bandwidth' THEN 'GB/s'
        WHEN chosen.roof = 'issue' THEN 'GIPS'
        ELSE 'GFLOP/s'
    END AS unit,
    -- source: `user`, `benchmark`, or in theory at `measured`, `estimated` (the SM's) or `nominal` (boost) clocks.
    source,
    -- nominal_value: The roof for the call tree's times, which are taken with free clocks: at boost clocks.
    chosen.nominal_value / bytes AS nominal_value
FROM chosen;

-- One row per run and model of device, with its ceilings ready to look up by name.
CREATE VIEW _derived.roofs AS
SELECT
    run,
    device,
    map(list(roof), list(value)) AS roof,
    map(list(roof), list(nominal_value)) AS nominal_roof,
    coalesce(list(roof) FILTER (source = 'user'), []) AS given,
    coalesce(list(roof ORDER BY roof) FILTER (source IN ('nominal', 'estimated')), []) AS unmeasured
FROM ceilings
GROUP BY run, device;

-- One row per run and metric that would fill a gap: some kernel has neither it nor a substitute.
-- Other columns: runs
CREATE VIEW missing_metrics AS
SELECT
    run,
    -- purpose: What falls short without it: `instruction`, `flop` or `diagnose`.
    purpose,
    -- needed_by: The quantity that is unknown.
    needed_by,
    -- metric: What to give to `ncu --metrics` or `rocprofv3 --pmc`.
    metric
FROM _derived.gaps;
