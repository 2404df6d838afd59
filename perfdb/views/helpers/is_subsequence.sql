-- Whether `part` is `whole` with any of its names left out.
CREATE MACRO _derived.is_subsequence(part, whole) AS
len(list_reduce(
    list_transform(whole, lambda name: [name]),
    lambda missing, seen: CASE WHEN missing[1] = seen[1] THEN list_slice(missing, 2, -1) ELSE missing END,
    part
)) = 0;
