"""How a report was collected: its metadata, and whether every launch was profiled."""

import re
from typing import Any

from perfdb.loaders.ncu.messages import string
from perfdb.loaders.profile import Builder

_SWITCHES = re.compile(
    r"-f|--(nvtx|force-overwrite|call-stack|quiet|verbose|csv|null-stdin|support-32bit|forward-signals"
    r"|open-in-ui|disable-[\w-]+|print-fp|print-rule-details|print-metric-attribution|lockstep-kernel-launch)"
)
_LONG_NAMES = {"-c": "--launch-count", "-s": "--launch-skip", "-k": "--kernel-name", "-o": "--export"}
# Options that cannot leave a launch out. Any other, known or not, might.
_HARMLESS = re.compile(
    r"--(nvtx|nvtx-push-pop-scope|force-overwrite|export|set|section[\w-]*|metrics|clock-control"
    r"|cache-control|import-s\w+|source-folders|apply-rules|rule|call-stack[\w-]*|quiet|verbose|csv|page"
    r"|print-[\w-]+|log-file|null-stdin|forward-signals|check-exit-code|kernel-name-base|rename-[\w-]+"
    r"|app-replay-(buffer|match)|[\w-]*sampling[\w-]*|pipeline-boost-state|disable-extra-suffixes|port"
    r"|disable-profiler-start-stop|target-processes|open-in-ui)=.*|-f=|--config-file=(off|no|0)"
    r"|--replay-mode=(kernel|application)|--graph-profiling=node|--launch-skip[\w-]*=0"
    r"|--profile-from-start=(on|yes|1|true)"
)
# These leave out launches of a region that is otherwise profiled. The other filters only narrow the scope.
_SAMPLING = ("--launch-count", "--launch-skip", "--kernel-id", "--kernel-name=", "--range-filter")


def describe_session(session: Any, builder: Builder) -> None:
    for version in session.versions:
        if version.provider.startswith(b"Nsight Compute"):
            builder.metadata("ncu.version", string(version.version).split(" ")[0])
        elif version.provider == b"CUDA Version":
            builder.metadata("cuda.version", string(version.version))
    builder.metadata("ncu.host", string(session.target.host))
    builder.metadata("ncu.created", session.created or None)
    options = _options(string(session.command_line))
    if options is not None:
        _describe_options(options, builder)
    elif session.HasField("settings"):
        _describe_settings(session.settings, builder)


def _options(command_line: str) -> dict[str, str] | None:
    """ncu's own options, up to the program, whose arguments may hold secrets. None if no program follows."""
    arguments = re.sub(r'^"[^"]*"|^.*?\bncu(\.exe)?(?=\s|$)|^\S+', "", command_line, count=1)
    # ncu records an argument that has spaces in double quotes.
    words = (word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', arguments))
    options: dict[str, str] = {}
    for word in words:
        if not word.startswith(("-", "@")):
            return options
        name, equals, value = word.partition("=")
        if not equals and not _SWITCHES.fullmatch(name) and name.startswith("-"):
            short = not name.startswith("--") and len(name) > 2
            name, value = (name[:2], name[2:]) if short else (name, next(words, ""))
        options[_LONG_NAMES.get(name, name)] = value
    return None


def _describe_options(options: dict[str, str], builder: Builder) -> None:
    filters = [f"{name}={value}" for name, value in options.items()]
    filters = [option for option in filters if not _HARMLESS.fullmatch(option)]
    sampled = any(option.startswith(_SAMPLING) for option in filters)
    builder.profile.complete = False if sampled else None if filters else True
    builder.metadata("ncu.filters", " ".join(filters) or "none")
    builder.metadata("ncu.clock_control", options.get("--clock-control", "default"))
    builder.metadata("ncu.cache_control", options.get("--cache-control", "all"))
    builder.metadata("ncu.replay_mode", options.get("--replay-mode", "kernel"))
    builder.metadata("ncu.set", options.get("--set"))


def _describe_settings(settings: Any, builder: Builder) -> None:
    """Reports collected from the GUI have settings in place of a command line."""
    replay_mode = string(settings.replay_mode).lower()
    filters = {field.name for field, value in settings.filter.ListFields() if value}
    if filters - {"nvtx"}:
        builder.profile.complete = False
    elif settings.from_start and not filters and "range" not in replay_mode:
        builder.profile.complete = True
    builder.metadata("ncu.clock_control", string(settings.clock_control).lower())
    builder.metadata("ncu.replay_mode", replay_mode)
