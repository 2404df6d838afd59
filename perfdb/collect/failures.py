"""Plain words for the ways in which a profiler fails."""

import re

_KNOWN = [
    (
        "ERR_NVGPUCTRPERM",
        "this user may not read the GPU's counters (ERR_NVGPUCTRPERM); run as root, or have an administrator "
        "load the driver with NVreg_RestrictProfilingToAdminUsers=0",
    ),
    (
        "driver resource was unavailable|ResourceUnavailable|DCGM",
        "another tool, usually DCGM, holds the GPU's counters; pause it with `dcgmi profile --pause`, "
        "or ask for a node without it",
    ),
    (
        "Failed to find metric|Unknown metric|Invalid metric",
        "ncu does not know a metric ({line}); correct --ncu-args",
    ),
    (
        "not supported on|Cuda driver is not compatible|LibraryNotLoaded|[Ff]ailed to connect to the CUDA driver",
        "ncu cannot use this GPU or driver ({line}); use the Nsight Compute that came with the driver's CUDA",
    ),
    (
        r"The application returned an error code|LaunchFailed",
        "the program failed under ncu ({line}); check that it runs on its own",
    ),
    (
        "No kernels were profiled|No ranges were profiled",
        "the program launched no kernels that ncu could profile; check the command, and any filter in --ncu-args",
    ),
]


def explain(said: list[str], status: int) -> str | None:
    """What went wrong, from ncu's own lines and its exit status. None if nothing did."""
    for pattern, meaning in _KNOWN:
        for line in said:
            if re.search(pattern, line) and (status or "ERROR" in line or "profiled" in line):
                return meaning.format(line=_bare(line))
    errors = [_bare(line) for line in said if line.startswith("==ERROR==")]
    return (
        f"ncu failed with status {status}{f' ({errors[0]})' if errors else ''}; see its output above"
        if status
        else None
    )


def _bare(line: str) -> str:
    return re.sub(r"^==\w+==", "", line).strip().rstrip(".")
