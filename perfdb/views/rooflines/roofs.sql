-- One row per run and model of device, with its ceilings ready to look up by name.
CREATE VIEW _derived.roofs AS
SELECT
    run,
    device,
    map(list(roof), list(value)) AS roof,
    map(list(roof), list(nominal_value)) AS nominal_roof,
    coalesce(list(roof ORDER BY roof) FILTER (source IN ('nominal', 'estimated')), []) AS unmeasured
FROM ceilings
GROUP BY run, device;
