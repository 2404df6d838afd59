-- Whether `part` is `whole` with any of its names left out. The linter cannot parse two-argument lambdas.
-- noqa: disable=all
CREATE MACRO _derived.is_subsequence(part, whole) AS
len(list_reduce(
    list_transform(whole, lambda name: [name]),
    lambda missing, seen: CASE WHEN missing[1] = seen[1] THEN list_slice(missing, 2, -1) ELSE missing END,
    part
)) = 0;
