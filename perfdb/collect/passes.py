"""The commands that profile a program: one pass for the call tree, one for the counters."""

import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from perfdb.errors import UsageError
from perfdb.loaders.formats import LINES_SUFFIX
from perfdb.loaders.ncu.options import NOT_NCCL, SAMPLING, Option
from perfdb.loaders.profile import DURATION

BUDGET = 200
CENSUS_LAUNCHES = 20_000
_LINE_LAUNCHES = 4
TREE_SUFFIXES = (".cali", ".sqlite")
REPORT_SUFFIXES = (".ncu-rep", ".ncu-repz")
_RANK_VARIABLES = {"srun": "SLURM_PROCID", "flux": "FLUX_TASK_RANK", "jsrun": "OMPI_COMM_WORLD_RANK"}


class Pass(NamedTuple):
    tool: str
    environment: dict[str, str]
    arguments: list[str]

    def as_shell(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        return " ".join([*settings, shlex.join(self.arguments)])


@dataclass
class Job:
    """The files go to `stem` plus each tool's suffix."""

    command: list[str]
    stem: str
    launcher: list[str] = field(default_factory=list)
    ncu_options: list[Option] = field(default_factory=list)
    all_launches: bool = False
    budget: int = BUDGET
    invocations: list[int] = field(default_factory=lambda: [1, 2, 3])  # of each kernel, in a sample

    def __post_init__(self) -> None:
        if self._values("--export"):
            raise UsageError("perfdb names the report itself; in place of -o in --ncu-args, give it a folder with -o")
        if self.is_sampled and any("[:" in name for name in self._values("--kernel-name")):
            raise UsageError("ncu cannot sample kernels by a pattern with [:class:]; use ranges, or --all-launches")

    @property
    def is_sampled(self) -> bool:
        """Not if the user chooses the launches."""
        chosen = self._values("--filter-mode", *SAMPLING) or "range" in "".join(self._values("--replay-mode"))
        return not self.all_launches and not chosen

    def caliper(self) -> Pass:
        # Caliper's option syntax has no escapes for commas and brackets, but takes a quoted value.
        output = self.stem.replace("\\", "\\\\").replace('"', '\\"')
        config = f'cuda-activity-profile(output="{output}.cali",output.format=cali)'
        if not self.launcher:
            return Pass("Caliper", {"CALI_CONFIG": config}, self.command)
        # Built without MPI, Caliper knows no rank, so a shell puts one in the file's name.
        rank = f"rank${{{self._rank_variable}}}" if self._rank_variable else "$(hostname).$$"
        ending = '.cali\\",output.format=cali,aggregate_across_ranks=false)'
        script = f'export CALI_CONFIG="$0.{rank}{ending}"; exec "$@"'
        opening = f'cuda-activity-profile(output="{output}'
        return Pass("Caliper", {}, [*self.launcher, "sh", "-c", script, opening, *self.command])

    def nsys(self) -> Pass:
        options = ["--trace=cuda,nvtx", "--cuda-graph-trace=node", "--sample=none", "--cpuctxsw=none"]
        environment = dict(_FORWARD_REGIONS)
        if self._starts_late():
            # nsys would end at the first cudaProfilerStop, or write a file for each. The loader leaves the pauses out.
            options += ["--capture-range=cudaProfilerApi", "--capture-range-end=none"]
            environment["PERFDB_PROFILER_WINDOWS"] = "1"
        options += ["--export=sqlite", "--force-overwrite=true", f"--output={self._output()}"]
        return Pass("nsys", environment, [*self.launcher, "nsys", "profile", *options, *self.command])

    def census(self) -> Pass:
        """One pass over each launch, with no replay, to see which there are."""
        kept = [
            one for one in self.ncu_options if one.name not in ("--metrics", "--set", "--section", "--cache-control")
        ]
        quick = [Option("--cache-control", "none"), Option("--launch-count", str(CENSUS_LAUNCHES))]
        stem = str(Path(self.stem).with_name("census") / "launches")
        return replace(self, stem=stem, ncu_options=kept + quick).ncu([DURATION])

    def lines(self, kernels: list[str], invocations: list[int]) -> Pass:
        """Source metrics of a few launches of the kernels that have these names."""
        chooses = SAMPLING | {
            "--kernel-name",
            "--kernel-name-base",
            "--metrics",
            "--set",
            "--section",
            "--import-source",
        }
        options = [one for one in self.ncu_options if one.name not in chooses]
        options += [Option("--kernel-name", "regex:" + "|".join(kernels)), Option("--kernel-name-base", "mangled")]
        options += [Option("--section", "SourceCounters"), Option("--section", "InstructionStats")]
        options += [Option("--import-source", "yes")]
        job = replace(
            self, ncu_options=options, all_launches=False, invocations=invocations, budget=_LINE_LAUNCHES * len(kernels)
        )
        return job.ncu([DURATION], LINES_SUFFIX)

    def ncu(self, metrics: list[str], suffix: str = "") -> Pass:
        given = {option.name for option in self.ncu_options}
        absorbed = {"--metrics", "--force-overwrite", "--nvtx"}  # ncu takes an option only once
        options = ["--force-overwrite", "--export", self._output() + suffix, "--nvtx"]
        options += [] if "--target-processes" in given else ["--target-processes", "all"]
        if self.is_sampled:
            absorbed.add("--kernel-name")  # --kernel-id overrides it, and so has to carry the name
            name = _without_colons(self._values("--kernel-name")[-1]) if "--kernel-name" in given else NOT_NCCL
            # Invocations are counted by name, and only the mangled name tells templates and lambdas apart.
            options += [] if given & {"--kernel-name", "--kernel-name-base"} else ["--kernel-name-base", "mangled"]
            options += ["--kernel-id", f"::{name}:^({'|'.join(map(str, self.invocations))})$"]
            options += ["--launch-count", str(self.budget)]
        elif not given & {"--kernel-name", "--kernel-id", "--replay-mode"}:
            options += ["--kernel-name", NOT_NCCL]
        options += ["--metrics", ",".join(dict.fromkeys(metrics + self.extra_metrics))]
        options += [word for option in self.ncu_options if option.name not in absorbed for word in option.words]
        return Pass("ncu", _FORWARD_REGIONS, [*self.launcher, "ncu", *options, *self.command])

    @property
    def extra_metrics(self) -> list[str]:
        return [name for names in self._values("--metrics") for name in names.split(",")]

    def _values(self, *names: str) -> list[str]:
        return [option.value or "" for option in self.ncu_options if option.name in names]

    def _starts_late(self) -> bool:
        """Both passes must see the same part of the program."""
        return not {"off", "no", "0", "false"}.isdisjoint(self._values("--profile-from-start"))

    def _output(self) -> str:
        """Both tools expand `%` macros in it. Under a launcher, each rank must write a file of its own."""
        stem = self.stem.replace("%", "%%")
        if not self.launcher:
            return stem
        return f"{stem}.rank%q{{{self._rank_variable}}}" if self._rank_variable else f"{stem}.%h.%p"

    @property
    def _rank_variable(self) -> str | None:
        return _RANK_VARIABLES.get(self.launcher[0].rpartition("/")[2])


# Makes Caliper push its regions as NVTX ranges, and keeps a configuration of the user's from taking CUPTI.
_FORWARD_REGIONS = {"CALI_SERVICES_ENABLE": "nvtx", "CALI_CONFIG": ""}


def _without_colons(kernel_name: str) -> str:
    """In --kernel-id, a colon would end the name."""
    if ":" not in kernel_name:
        return kernel_name
    pattern = kernel_name[6:] if kernel_name.startswith("regex:") else f"^{re.escape(kernel_name)}$"
    return "regex:" + pattern.replace("(?:", "(").replace(":", ".")
