-- Keeps a run to one vendor's counters.
-- Fills: derive/loading
-- When: amd, nvidia

-- Refuses the load, before the join tries to pair them.
SELECT format(
    '{} has AMD''s counters and {} NVIDIA''s, which cannot be added up; give each its own --run, and compare them',
    min(file) FILTER (list_contains(holds, 'amd')), min(file) FILTER (list_contains(holds, 'nvidia'))
)
FROM loading
GROUP BY run
HAVING bool_or(list_contains(holds, 'amd')) AND bool_or(list_contains(holds, 'nvidia'));
