"""Leaves users, hosts, home paths and command lines out of what is made to be passed on."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from perfdb.loaders.secrets import without_secrets, without_url_credentials

T = TypeVar("T")

_USER = re.compile(r"(.*[._ -])?(user(_?name)?|uid|login|logname|owner|author|e?mail|account|built.by)", re.IGNORECASE)
_HOST = re.compile(r"(.*[._ -])?(host(_?name|list)?s?|node_?(name|list)|cluster|machine_build|fqdn|ip)", re.IGNORECASE)
_COMMAND = re.compile(r"(.*[._ -])?(cmd(_?line)?|command.*|arg[sv]|arguments|libraries|working_directory|[cp]wd)", re.I)
_HOME = re.compile(
    r"(?:/[\w.-]+)*?/(?:home\d*|[Uu]sers|g/g\d+|usr/(?:WS\d|workspace)|p/lustre\d)(?:/\w(?=/))?/[\w.@-]+"
    r"|(?<![\w.-])/root(?=/)|[A-Za-z]:[\\/]+Users[\\/]+[^\\/]+"
)
_ADDRESS = re.compile(r"\b[\w.+-]{1,64}@[A-Za-z][\w.-]+")
# PyTorch names a trace, and so its run, HOST_PID.TIME.
_TRACE_HOST = re.compile(r"[A-Za-z][\w.-]{0,64}(?=_\d+\.\d{13,19}\b)")


class Redactor:
    """Without `aliases` it changes nothing."""

    def __init__(self, aliases: Mapping[str, str] | None = None) -> None:
        self._aliases = aliases
        names = sorted(map(re.escape, aliases or ()), key=len, reverse=True) or ["(?!)"]
        # A user called `main` must not rename a region, so a plain word counts only as part of a path.
        odd = "|".join(name for name in names if not name.isalpha()) or "(?!)"
        self._anywhere = re.compile(rf"(?<![A-Za-z0-9])(?:{odd})(?![A-Za-z0-9])")
        self._as_word = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(names)})(?![A-Za-z0-9])")
        self._text = cache(self._redacted)

    def __call__(self, value: T) -> T:
        result: T = value if self._aliases is None else self._walk(value)
        return result

    def hides(self, key: str) -> bool:
        return self._aliases is not None and any(kind.fullmatch(key) for kind in (_USER, _HOST, _COMMAND))

    def metadata(self, key: str, value: str) -> str:
        return value if self._aliases is None else self._words(self._text(without_secrets(key, value)))

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, dict):
            return {self._walk(key): self._walk(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self._walk, value))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.replace(value, **self._walk(vars(value)))
        return value

    def _redacted(self, text: str) -> str:
        text = _HOME.sub("~", _ADDRESS.sub("someone", without_url_credentials(text)))
        text = re.sub(r"(?<![\w.-])(/[\w.-]+){2,}", lambda path: self._words(path[0]), text)
        return self._anywhere.sub(self._alias, _TRACE_HOST.sub("host", text))

    def _words(self, text: str) -> str:
        return self._as_word.sub(self._alias, text)

    def _alias(self, found: re.Match[str]) -> str:
        return (self._aliases or {})[found[0]]


def aliases_of(metadata: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each user and host gets a number, so that they can still be told apart."""
    aliases: dict[str, str] = {}
    for key, value in metadata:
        if kind := "user" if _USER.fullmatch(key) else "host" if _HOST.fullmatch(key) else None:
            for name in re.findall(r"[A-Za-z][\w.@-]+", value):
                aliases.setdefault(name, f"{kind}-{len(aliases) + 1}")
    return aliases
