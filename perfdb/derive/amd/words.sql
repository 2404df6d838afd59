-- AMD's words for things, in runs that have its counters or its runtime's calls.
-- Needs: derive/amd/chips, derive/loading, derive/tree/records
-- Fills: derive/counts/tables

INSERT INTO _derived.vendors
SELECT run, 'AMD', line_bytes, 'rocprof', 'rocprof-compute profile -n NAME -- PROGRAM', 'rocprofv3', '--pmc', ' ', [
    ['shared-memory wavefronts are', 'LDS cycles are'],
    ['[Ss]hared.memory', 'LDS'],
    ['the shared array', 'the LDS array'],
    ['by shared', 'by the LDS'],
    ['sectors per request', 'sectors of 32 bytes per access of a wavefront'],
    ['threads of a warp', 'lanes of a wavefront'],
    ['threads active', 'lanes active'],
    ['\bwarp(s?)\b', 'wavefront\1'],
    ['\bblock(s?)\b', 'workgroup\1'],
    ['\bSM(s?)\b', 'CU\1'],
    ['by sm\b', 'by the CU'],
    ['\btensor (cores|pipes|metrics)', 'matrix \1'],
    ['by tensor', 'by the matrix cores'],
    ['(?i)\bdram\b', 'HBM'],
    ['CUDA graph', 'HIP graph'],
    ['cudaMallocHost', 'hipHostMalloc'],
    ['\bcuda(Malloc|Mem)', 'hip\1']
]
FROM (
    SELECT run FROM loading WHERE list_contains(holds, 'amd')
    UNION
    SELECT run FROM records WHERE apis[-1] ^@ 'hip'
        AND run NOT IN (SELECT loading.run FROM loading WHERE list_contains(holds, 'counters'))
) AS theirs
LEFT JOIN (
    SELECT run, max(line_bytes) AS line_bytes FROM _facts.device_attributes
    INNER JOIN loading USING (file_id)
    INNER JOIN _derived.amd_chips ON text = arch
    GROUP BY run
) AS chips USING (run);
