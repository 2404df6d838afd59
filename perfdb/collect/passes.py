"""The commands that profile a program: one pass for the call tree, one for the counters."""

import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

LAUNCHES_PER_KERNEL = 3
# With any of these the user chooses the launches.
_CHOOSES_LAUNCHES = re.compile(
    r"-[cs]\d*|--(launch-(count|skip)[\w-]*|kernel-id|filter-mode|range-filter)(=.*)?|(--replay-mode=)?(app-)?range"
)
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
    ncu_options: list[str] = field(default_factory=list)
    all_launches: bool = False

    @property
    def is_sampled(self) -> bool:
        return not self.all_launches and not any(map(_CHOOSES_LAUNCHES.fullmatch, self.ncu_options))

    def caliper(self) -> Pass:
        # Caliper's option syntax has no escapes for commas and brackets, but takes a quoted value.
        output = self.stem.replace("\\", "\\\\").replace('"', '\\"')
        config = f'cuda-activity-profile(output="{output}.cali",output.format=cali)'
        return Pass("Caliper", {"CALI_CONFIG": config}, [*self.launcher, *self.command])

    def nsys(self) -> Pass:
        options = ["--trace=cuda,nvtx", "--cuda-graph-trace=node", "--sample=none", "--cpuctxsw=none"]
        if self._starts_late():
            options += ["--capture-range=cudaProfilerApi", "--capture-range-end=stop"]
        options += ["--export=sqlite", "--force-overwrite=true", f"--output={self._output()}"]
        return Pass("nsys", _FORWARD_REGIONS, [*self.launcher, "nsys", "profile", *options, *self.command])

    def ncu(self, metrics: list[str]) -> Pass:
        extra, rest = _take(self.ncu_options, "--metrics")  # ncu takes an option only once
        given = {option.partition("=")[0] for option in rest}
        options = ["--force-overwrite", "--export", self._output()]
        options += [] if "--nvtx" in given else ["--nvtx"]
        options += [] if "--target-processes" in given else ["--target-processes", "all"]
        if self.is_sampled:
            # --kernel-id overrides --kernel-name, so it has to carry the name, in which a colon would end it.
            names, rest = _take(rest, "-k", "--kernel-name")
            name = names[-1] if names else ""
            name = "regex:" + name[6:].replace(":", ".") if name.startswith("regex:") else name
            # Invocations are counted by name, and only the mangled name tells templates and lambdas apart.
            options += [] if name or "--kernel-name-base" in given else ["--kernel-name-base", "mangled"]
            options += ["--kernel-id", f"::{name}:^[1-{LAUNCHES_PER_KERNEL}]$"]
        options += ["--metrics", ",".join(dict.fromkeys(metrics + extra))]
        return Pass("ncu", _FORWARD_REGIONS, [*self.launcher, "ncu", *options, *rest, *self.command])

    @property
    def extra_metrics(self) -> list[str]:
        return [name for names in _take(self.ncu_options, "--metrics")[0] for name in names.split(",")]

    def _starts_late(self) -> bool:
        """Both passes must see the same part of the program."""
        return bool(re.search(r"--profile-from-start[= ](off|no|0|false)\b", " ".join(self.ncu_options)))

    def _output(self) -> str:
        """Both tools expand `%` macros in it. Under a launcher, each rank must write a file of its own."""
        stem = self.stem.replace("%", "%%")
        if not self.launcher:
            return stem
        variable = _RANK_VARIABLES.get(self.launcher[0].rpartition("/")[2])
        return f"{stem}.rank%q{{{variable}}}" if variable else f"{stem}.%h.%p"


# Makes Caliper push its regions as NVTX ranges, and keeps a configuration of the user's from taking CUPTI.
_FORWARD_REGIONS = {"CALI_SERVICES_ENABLE": "nvtx", "CALI_CONFIG": ""}


def _take(options: list[str], *names: str) -> tuple[list[str], list[str]]:
    """The values of the option with these names, and the other words."""
    values: list[str] = []
    rest: list[str] = []
    words = iter(options)
    for word in words:
        name, equals, value = word.partition("=")
        if name in names:
            values.append(value if equals else next(words, ""))
        else:
            rest.append(word)
    return values, rest
