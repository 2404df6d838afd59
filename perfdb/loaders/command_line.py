"""A profiled program's settings, by which files of different executions are told apart."""

import re
from collections.abc import Iterator, Sequence

import xxhash

from perfdb.loaders import secrets
from perfdb.loaders.shapes import Arguments

_NUMBER = re.compile(r"[0-9]{1,18}(\.[0-9]{0,18})?(e[-+]?[0-9]{1,2})?")
_OPTION = re.compile(r"-{0,2}[A-Za-z][\w.-]{0,60}")
# These differ between two executions of the same work.
_INCIDENTAL = re.compile(
    r"out|log|trace|prof|cali|dir|name|report|save|host|addr|url|endpoint|verbose|"
    r"(^|[-_.])(port|id|pid|seed|rank|device|gpu)s?$",
    re.IGNORECASE,
)


def settings(words: Sequence[str]) -> Iterator[Arguments]:
    """`words` follow the program's name. A number without an option is named by its place among such numbers."""
    place = 0
    for previous, word in zip(["", *words], words, strict=False):
        name, equals, value = word.rpartition("=")
        if not equals and previous.startswith("-") and "=" not in previous and not word.startswith("-"):
            name = previous
        is_number = _NUMBER.fullmatch(value)
        if is_number and not name:
            place += 1
            yield Arguments(f"number {place}", _fingerprint(repr(float(value))))
        elif (is_number or name.startswith("--")) and _is_setting(name):
            yield Arguments(name, _fingerprint(repr(float(value)) if is_number else value.rpartition("/")[2]))


def _is_setting(name: str) -> bool:
    return bool(_OPTION.fullmatch(name)) and not secrets.is_secret(name) and not _INCIDENTAL.search(name)


def _fingerprint(value: str) -> int:
    """Enough to tell two values apart, and too little to find a secret from."""
    return xxhash.xxh32_intdigest(value.encode(errors="replace")) & 0xFFFF
