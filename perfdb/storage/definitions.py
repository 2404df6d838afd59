"""Reads the SQL files: what each defines, and what its comments say about it."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parent.parent
_CREATE = re.compile(r"^CREATE (VIEW|MACRO|TYPE) (?:IF NOT EXISTS )?([\w.]+)(\(.*?\))? AS( TABLE)?", re.MULTILINE)
_COLUMN_COMMENT = re.compile(r"^ +-- (\w+): (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    name: str
    query: str
    mode: str  # keep, scratch or sliced
    needs: str

    @property
    def is_kept(self) -> bool:
        return self.mode == "keep"


@dataclass(frozen=True)
class Definition:
    """A view, macro or type. Columns are documented as `-- name: text` beside their expression."""

    name: str
    kind: str
    parameters: str
    sql: str

    @property
    def is_public(self) -> bool:
        return "." not in self.name

    @property
    def description(self) -> str:
        heading = self.sql[: self.sql.index("\nCREATE")]
        return " ".join(line.removeprefix("-- ") for line in heading.splitlines())

    @property
    def column_comments(self) -> dict[str, str]:
        return dict(_COLUMN_COMMENT.findall(self.sql))


@cache
def _files() -> list[tuple[list[str], str]]:
    lines = (PACKAGE / "views/order.txt").read_text(encoding="utf-8").splitlines()
    entries = [line.split() for line in lines if line and not line.startswith("#")]
    return [(entry, (PACKAGE / f"views/{entry[0]}.sql").read_text(encoding="utf-8")) for entry in entries]


@cache
def definitions() -> list[Step | Definition]:
    """In the order in which they can be created."""
    found: list[Step | Definition] = []
    for (file, *flags), sql in _files():
        if flags:
            found.append(Step(Path(file).name, sql, *flags))
        elif created := _CREATE.search(sql):
            kind = f"{created[1]} TABLE" if created[4] else created[1]
            found.append(Definition(created[2], kind, created[3] or "", sql))
    return found


def steps() -> list[Step]:
    return [step for step in definitions() if isinstance(step, Step)]


def public() -> list[Definition]:
    return [one for one in definitions() if isinstance(one, Definition) and one.is_public]


def named(name: str) -> Definition:
    return next(one for one in public() if one.name == name)


def facts_schema() -> str:
    return (PACKAGE / "schema/facts.sql").read_text(encoding="utf-8")


def migrations() -> list[str]:
    """The first takes format 1 to format 2, and so on."""
    files = sorted((PACKAGE / "schema/migrations").glob("*.sql"), key=lambda file: int(file.stem))
    return [file.read_text(encoding="utf-8") for file in files]


def format_version() -> int:
    return 1 + len(migrations())


@cache
def fingerprint() -> str:
    """Changes with any SQL file, which tells a database that its views are out of date."""
    installer = (PACKAGE / "storage/install.py").read_text(encoding="utf-8")
    parts = [facts_schema(), installer, *(f"{entry}{sql}" for entry, sql in _files())]
    return xxhash.xxh3_128_hexdigest("".join(parts).encode())


def column_comments(definition: Definition, columns: list[str]) -> dict[str, str]:
    """A column without a comment of its own means what it last did: in a macro that the view calls,
    else in its folder's subject, else where it was first documented."""
    known: dict[str, str] = {}
    earlier = [one for one in definitions() if isinstance(one, Definition)]
    earlier = earlier[: earlier.index(definition)]
    for other in reversed(earlier):
        known |= other.column_comments
    for other in earlier:
        if re.search(rf"(FROM|JOIN|As in) `?{re.escape(other.name)}\b", definition.sql):
            known |= other.column_comments
    known |= definition.column_comments
    return {column: known[column] for column in columns if column in known}
