"""The forms that options take in Python, where one value need not be a list and pairs may be a dict."""

from collections.abc import Iterable, Mapping

from perfdb.errors import UsageError

Many = str | Iterable[str] | None
Pairs = str | Iterable[str] | Mapping[str, object] | None


def many(given: Many) -> list[str]:
    return [given] if isinstance(given, str) else list(given or [])


def pairs(given: Pairs, option: str) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {key: str(value) for key, value in given.items()}
    split = [pair.partition("=") for pair in many(given)]
    for key, equals, value in split:
        if not key or not equals:
            raise UsageError(f"{option} takes KEY=VALUE, not {key}{equals}{value}")
    return {key: value for key, _, value in split}


def choice(given: str, option: str, choices: Iterable[str]) -> str:
    if given not in choices:
        raise UsageError(f"{option} takes {', '.join(choices)}; not {given}")
    return given
