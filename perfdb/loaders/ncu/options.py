"""ncu's command line, in which an option can be short, abbreviated or joined to its value."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


def _long(names: str) -> frozenset[str]:
    return frozenset(f"--{name}" for name in names.split())


_SWITCHES = _long("""
    call-stack csv disable-extra-suffixes disable-pm-warp-sampling disable-profiler-start-stop force-overwrite
    forward-signals lockstep-kernel-launch null-stdin nvtx open-in-ui print-fp print-metric-attribution
    print-rule-details quiet section-folder-restore support-32bit verbose
""")
# Whatever their value, these cannot leave a launch out.
HARMLESS = _SWITCHES | _long("""
    app-replay-buffer app-replay-match apply-rules cache-control call-stack-type check-exit-code clock-control
    export import-sass import-source kernel-name-base log-file metrics nvtx-push-pop-scope page pipeline-boost-state
    pm-sampling-buffer-size pm-sampling-interval pm-sampling-max-passes port print-details print-kernel-base
    print-metric-instances print-metric-name print-nvtx-rename print-source print-summary print-units rename-kernels
    rename-kernels-export rename-kernels-path rule sampling-buffer-size sampling-interval sampling-max-passes section
    section-folder section-folder-recursive set source-folders target-processes warp-samples-per-interval
    warp-sampling-buffer-size warp-sampling-interval warp-sampling-max-passes
""")
# These pick some of a kernel's launches.
SAMPLING = _long("kernel-id launch-count launch-skip launch-skip-before-match range-filter")
KNOWN = (HARMLESS | SAMPLING) | _long("""
    app-replay-mode config-file config-file-path devices filter-mode graph-profiling kernel-name kernel-regex
    kernel-regex-base kill mode native-exclude native-include nvtx-exclude nvtx-include profile-from-start
    python-exclude python-include range-replay-options replay-mode target-processes-filter
""")
# NCCL's kernels wait for other ranks, and so hang under replay. Leaving them out samples no other kernel.
NOT_NCCL = "regex:^(?!.*nccl)"
_SHORT = {"-c": "--launch-count", "-k": "--kernel-name", "-o": "--export", "-p": "--port", "-s": "--launch-skip"}


class Option(NamedTuple):
    name: str
    value: str | None = None

    @property
    def words(self) -> list[str]:
        return [self.name] if self.value is None else [self.name, self.value]


def spelled_out(arguments: Iterable[str]) -> Iterator[Option]:
    """Known options under their full names. Any other word comes as it is, without a value."""
    words = iter(arguments)
    for word in words:
        if word.startswith("-f"):  # as in -fo report
            yield Option("--force-overwrite")
            if (word := f"-{word[2:]}") == "-":
                continue
        if word[:2] in _SHORT:
            yield Option(_SHORT[word[:2]], word[2:].removeprefix("=") or next(words, ""))
            continue
        start, equals, value = word.partition("=")
        names = [start] if start in KNOWN else [name for name in KNOWN if name.startswith(start)]
        if len(names) != 1:
            yield Option(word)
        else:
            yield Option(names[0], None if names[0] in _SWITCHES else value if equals else next(words, ""))
