-- One row per run, model of device and roof. Override them with `perfdb ceilings --set`,
-- or for one session with `SET VARIABLE ceilings = MAP {'dram': 25.9}`.
CREATE VIEW ceilings AS
WITH per_cycle AS (
    SELECT
        *,
        unnest(list_concat(
            [
                { 'roof': 'issue', 'amount': sm_count * issue_width, 'hz': sm_hz },
                { 'roof': 'l1', 'amount': sm_count * 4, 'hz': sm_hz },  -- a data path of 128 bytes
                { 'roof': 'l2', 'amount': l2_sectors_per_cycle, 'hz': l2_hz },
                { 'roof': 'dram', 'amount': dram_bytes_per_cycle / 32, 'hz': dram_hz },
                { 'roof': 'fp64', 'amount': 2 * fp64_fmas_per_cycle, 'hz': sm_hz },
                { 'roof': 'fp32', 'amount': 2 * fp32_fmas_per_cycle, 'hz': sm_hz },
                { 'roof': 'fp16', 'amount': 4 * fp16_fmas_per_cycle, 'hz': sm_hz }
            ],
            coalesce(
                list_transform(tensor_peaks, lambda path: { 'roof': path.precision, 'amount': path.peak, 'hz': sm_hz }),
                [{ 'roof': 'tensor_fp16', 'amount': 512 * tensor_instructions_per_cycle, 'hz': sm_hz }]
            )
        ), recursive := TRUE)
    FROM _derived.devices
),

recorded AS (
    SELECT
        run,
        device,
        roof,
        nullif(amount * hz / 1e9, 0) AS measured,
        -- No attribute gives the L2 clock, so the SM's stands in: as profiled, if that is known.
        CASE WHEN roof = 'l2' THEN amount * sm_hz / 1e9 END AS estimated,
        nullif(CASE WHEN roof = 'dram' THEN nominal_dram_bytes_per_s / 32 ELSE amount * boost_hz END / 1e9, 0)
            AS nominal
    FROM per_cycle
    UNION ALL
    SELECT run, device, roof, measured, NULL AS estimated, measured AS nominal FROM _derived.cpu_ceilings
),

overridden AS (
    SELECT
        recorded.*,
        -- A GPU's memory roofs are one roof in two units, and can be given in either.
        getvariable('ceilings')::MAP (VARCHAR, DOUBLE) AS of_session,
        coalesce(
            of_session[roof], of_session[roof || '_bandwidth'] / 32, stored[roof], stored[roof || '_bandwidth'] / 32
        ) AS given,
        unnest(CASE WHEN roof = 'l1' THEN [1, 32, 1 / 4] WHEN roof IN ('l2', 'dram') THEN [1, 32] ELSE [1] END) AS scale
    FROM recorded
    LEFT JOIN (SELECT run, map(list(roof), list(value)) AS stored FROM _facts.ceiling_overrides GROUP BY run)
        USING (run)
)

SELECT
    run,
    device,
    -- roof: `issue`, `l1`, `l2`, `dram`, `shared` (L1 in wavefronts), a level's `_bandwidth`, or a precision.
    CASE WHEN scale < 1 THEN 'shared' WHEN scale > 1 THEN overridden.roof || '_bandwidth' ELSE overridden.roof END
        AS roof,
    -- value: The roof for Nsight Compute's times: at the clocks that the report measured, where it has them.
    scale * coalesce(given, measured, estimated, nominal) AS value,
    -- unit: `GIPS`, `GTXN/s` (a transaction is 32 bytes), `GB/s` or `GFLOP/s`.
    CASE
        WHEN scale > 1 OR overridden.roof LIKE '%_bandwidth' THEN 'GB/s'
        WHEN overridden.roof = 'issue' THEN 'GIPS'
        WHEN overridden.roof IN ('l1', 'l2', 'dram') THEN 'GTXN/s'
        ELSE 'GFLOP/s'
    END AS unit,
    -- source: `user`, `measured`, `estimated` (L2 at the measured SM clock) or `nominal` (boost clocks).
    CASE
        WHEN given IS NOT NULL THEN 'user'
        WHEN measured IS NOT NULL THEN 'measured'
        WHEN estimated IS NOT NULL THEN 'estimated'
        ELSE 'nominal'
    END AS source,
    -- nominal_value: The roof for the call tree's times, which are taken with free clocks: at boost clocks.
    scale * coalesce(given, nominal) AS nominal_value
FROM overridden
WHERE coalesce(given, measured, estimated, nominal) IS NOT NULL;
