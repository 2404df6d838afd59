"""For the few places where DuckDB takes no parameter."""

from collections.abc import Iterable


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
