"""Caliper's globals as metadata, without the environment."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from perfdb.loaders.command_line import settings
from perfdb.loaders.profile import Builder
from perfdb.messages import listed

_ENV_SERVICE = re.compile(r"env([._].*|iron.*)?", re.IGNORECASE)
_VARIABLE = re.compile(r"[A-Za-z_]\w*")


def describe(global_values: Mapping[str, Any], known_variables: Collection[str] | None, builder: Builder) -> None:
    """JSON does not say which globals the env service set, so there a plain word is taken to be the program's own."""
    if known_variables is None:
        known_variables = set(variables_in((key, "_" in key or key.isupper()) for key in global_values))
    has_service = any(map(_ENV_SERVICE.fullmatch, global_values))
    variables = [
        key
        for key in global_values
        if key in known_variables or (has_service and key.isupper()) or key.lower().endswith("_proxy")
    ]
    for key, value in global_values.items():
        if key not in variables and not _ENV_SERVICE.fullmatch(key):
            builder.metadata(key, value)
    if doubtful := [key for key in variables if not key.isupper()]:
        builder.issue("environment", f"has {listed(doubtful)} among its environment variables, which are not stored")
    _, *words = re.split(r"[,\s]+", str(global_values.get("cmdline", "")).strip("[]"))
    for argument in settings(words):
        builder.add(argument)


def variables_in(keys: Iterable[tuple[str, bool]]) -> Iterator[str]:
    """The env service records variables under their own names, right after its env.* keys.
    Each key comes with whether its kind of value could be a variable's."""
    follows_service = False
    for key, is_possible in keys:
        if _ENV_SERVICE.fullmatch(key):
            follows_service = True
        elif follows_service := follows_service and is_possible and bool(_VARIABLE.fullmatch(key)):
            yield key
