-- How far two sides' mean times can be apart by chance. With three runs on each side their spread says so; with fewer,
-- `floor_ns` and the spread of single launches count too. However wide the spread, half as much again is no chance.
CREATE MACRO _derived.noise(was, now, floor_ns) AS
greatest(
    CASE WHEN least(was.runs, now.runs) < 3 THEN floor_ns ELSE 0 END,
    least(
        least(was.time_ns, now.time_ns) / 2,
        coalesce(greatest(
            -- The factor is near Student's t for one chance in two hundred.
            (2.6 + 7 / nullif(was.runs + now.runs - 2, 0)) * sqrt(
                coalesce(was.std_ns, now.std_ns) ** 2 / was.runs + coalesce(now.std_ns, was.std_ns) ** 2 / now.runs
            ),
            CASE WHEN least(was.runs, now.runs) < 3 THEN 2 * sqrt(was.variance + now.variance) END
        ), 0)
    )
);
