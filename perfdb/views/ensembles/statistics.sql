-- Statistics over the runs that `selection` picks, of the values of `metric` at one `grain`, by metadata `keys`.
CREATE MACRO _derived.statistics(grain, metric, keys, selection) AS TABLE
WITH cells AS (
    SELECT * FROM query(format('FROM {}_values(''{}'')', grain, replace(metric, '''', '''''')))
    UNION ALL BY NAME
    SELECT NULL::VARCHAR AS kernel, NULL::VARCHAR AS signature WHERE FALSE
)

SELECT
    cells.path,
    cells.region,
    min(cells.kernel) AS kernel,
    cells.signature,
    map(keys::VARCHAR[], list_transform(keys::VARCHAR[], lambda key: coalesce(
        metadata_maps.entries[key], CASE WHEN key = 'loaded_at' THEN stored.loaded_at::VARCHAR END
    ))) AS metadata,
    count(cells.value) AS count,
    avg(cells.value) AS mean,
    stddev_samp(cells.value) AS std,
    min(cells.value) AS min,
    median(cells.value) AS median,
    max(cells.value) AS max,
    bool_or(cells.sampled) AS sampled
FROM cells
INNER JOIN _derived.metadata_maps USING (run)
INNER JOIN _facts.runs AS stored USING (run)
WHERE _derived.may_be_selected(run, selection) AND run IN (FROM selected_runs(selection))
GROUP BY cells.path, cells.region, cells.signature, metadata
HAVING count(cells.value) > 0;
