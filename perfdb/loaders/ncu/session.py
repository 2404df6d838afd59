"""How a report was collected: its metadata, and whether every launch was profiled."""

import re
from typing import Any

from perfdb.loaders import command_line
from perfdb.loaders.ncu.messages import string
from perfdb.loaders.ncu.options import HARMLESS, KNOWN, NOT_NCCL, SAMPLING, spelled_out
from perfdb.loaders.profile import Builder

# With these values, the other options leave no launch out.
_EVERY_LAUNCH = re.compile(
    r"--(config-file=(off|no|0)|replay-mode=(kernel|application)|graph-profiling=node|launch-skip[\w-]*=0"
    r"|profile-from-start=(on|yes|1|true))"
)
_DEFAULTS = {"--clock-control": "default", "--cache-control": "all", "--replay-mode": "kernel"}


def describe_session(session: Any, builder: Builder) -> None:
    for version in session.versions:
        if version.provider.startswith(b"Nsight Compute"):
            builder.metadata("ncu.version", string(version.version).split(" ")[0])
        elif version.provider == b"CUDA Version":
            builder.metadata("cuda.version", string(version.version))
    builder.metadata("ncu.host", string(session.target.host))
    builder.metadata("ncu.created", session.created or None)
    options, command = _split(string(session.command_line))
    if command:
        _describe_options(options, builder)
        for argument in command_line.settings(command[1:]):
            builder.add(argument)
    elif session.HasField("settings"):
        _describe_settings(session.settings, builder)


def _split(line: str) -> tuple[dict[str, str | None], list[str]]:
    """ncu's own options, and the program with its arguments."""
    arguments = re.sub(r'^"[^"]*"|^.*?\bncu(\.exe)?(?=\s|$)|^\S+', "", line, count=1)
    # ncu records an argument that has spaces in double quotes.
    words = (word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', arguments))
    options: dict[str, str | None] = {}
    may_take_a_value = False
    for name, value in spelled_out(words):
        if name == "--" or not name.startswith(("-", "@")):
            # After an unknown option, this word could be its value, and more options could follow.
            return (options, [name]) if may_take_a_value else (_DEFAULTS | options, [name, *words])
        options[name] = value
        may_take_a_value = name not in KNOWN and "=" not in name
    return options, []


def _describe_options(options: dict[str, str | None], builder: Builder) -> None:
    spelled = {name: name if value is None else f"{name}={value}" for name, value in options.items()}
    filters = [name for name in options if name not in HARMLESS and not _EVERY_LAUNCH.fullmatch(spelled[name])]
    if options.get("--kernel-name") == NOT_NCCL:
        filters.remove("--kernel-name")
    # These leave out launches of a region that is otherwise profiled. The other filters only narrow the scope.
    sampled = not (SAMPLING | {"--kernel-name", "--kernel-regex"}).isdisjoint(filters)
    builder.profile.complete = False if sampled else None if filters else True
    builder.metadata("ncu.filters", " ".join(spelled[name] for name in filters) or "none")
    for name in (*_DEFAULTS, "--set"):
        builder.metadata(f"ncu.{name[2:].replace('-', '_')}", options.get(name))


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
