"""Reads the SQL files: their order, their statements, and what their comments say."""

import re
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parent.parent

_STATEMENT = re.compile(r"((?:--.*\n)*)(\w(?s:.*?));(?: +--.*)?$", re.MULTILINE)
_CREATE = re.compile(
    r"CREATE (TEMP TABLE|TEMP VIEW|TABLE|VIEW|MACRO|TYPE) (?:IF NOT EXISTS )?([\w.]+)(\(.*?\))?(\s+AS TABLE)?", re.S
)
_COLUMN_COMMENT = re.compile(r"^ +-- (\w+): (.+)$", re.MULTILINE)
_INHERITS = "-- Other columns: "


@dataclass(frozen=True)
class Statement:
    """Columns are documented as `-- name: text` beside their expression."""

    comment: str
    sql: str
    kind: str  # what it creates, or else its first word
    name: str
    parameters: str

    @property
    def is_definition(self) -> bool:
        return self.kind in ("VIEW", "MACRO", "MACRO TABLE", "TYPE")

    @property
    def is_public(self) -> bool:
        return self.is_definition and "." not in self.name

    @property
    def is_for_users(self) -> bool:
        """Whether it is there to be replaced."""
        return "IF NOT EXISTS" in self.sql.partition("\n")[0]

    @property
    def description(self) -> str:
        return " ".join(line[3:] for line in self.comment.splitlines() if not line.startswith(_INHERITS))

    @property
    def column_comments(self) -> dict[str, str]:
        """Its own, then those of the objects that it names after `Other columns:`."""
        comments = dict(_COLUMN_COMMENT.findall(self.sql))
        for name in re.findall(r"[\w.]+", self.comment.partition(_INHERITS)[2]):
            comments |= {key: text for key, text in named(name).column_comments.items() if key not in comments}
        return comments


@dataclass(frozen=True)
class SqlFile:
    """Its first comment can have lines `Needs:` and `Fills:`, which name files, and `When:`."""

    name: str
    needs: list[str]
    fills: list[str]
    when: set[str]  # what the files being loaded must hold for its steps to run
    statements: list[Statement]


@cache
def _texts() -> dict[str, str]:
    paths = (path for folder in ("derive", "views") for path in sorted((PACKAGE / folder).rglob("*.sql")))
    return {path.relative_to(PACKAGE).with_suffix("").as_posix(): path.read_text(encoding="utf-8") for path in paths}


@cache
def files() -> list[SqlFile]:
    """Each after the files that it needs, and after all that fill those."""
    found = {name: _parse(name, text) for name, text in _texts().items()}
    before = {
        name: [*file.needs, *file.fills, *(one.name for one in found.values() if {*one.fills} & {*file.needs})]
        for name, file in found.items()
    }
    return [found[name] for name in TopologicalSorter(before).static_order()]


def _parse(name: str, text: str) -> SqlFile:
    heading, _, body = text.partition("\n\n")
    needs, fills, when = (
        re.findall(r"[\w/]+", " ".join(re.findall(rf"^-- {key}: (.*)", heading, re.MULTILINE)))
        for key in ("Needs", "Fills", "When")
    )
    statements = []
    for comment, sql in _STATEMENT.findall(body):
        kind, created, parameters, of_rows = (
            found.groups("") if (found := _CREATE.match(sql)) else (sql.split()[0], "", "", "")
        )
        statements.append(
            Statement(comment, sql, kind + " TABLE" * bool(of_rows), created, " ".join(parameters.split()))
        )
    if not statements or _STATEMENT.sub("", body).strip():
        raise ValueError(f"{name}.sql must have a heading, a blank line, and statements that end in a semicolon")
    return SqlFile(name, needs, fills, set(when), statements)


def statements() -> list[Statement]:
    return [statement for file in files() for statement in file.statements]


def public() -> list[Statement]:
    return sorted((one for one in statements() if one.is_public), key=lambda one: one.name)


def named(name: str) -> Statement:
    return next(one for one in statements() if one.name == name)


def facts_schema() -> str:
    return (PACKAGE / "schema/facts.sql").read_text(encoding="utf-8")


def migrations() -> list[str]:
    """The first takes format 1 to format 2, and so on."""
    paths = sorted((PACKAGE / "schema/migrations").glob("*.sql"), key=lambda path: int(path.stem))
    return [path.read_text(encoding="utf-8") for path in paths]


def format_version() -> int:
    return 1 + len(migrations())


@cache
def fingerprint(folder: str = "") -> str:
    """Changes with any SQL file in the folder, and with the way in which kernels' names are taken apart."""
    parts = [(PACKAGE / name).read_text(encoding="utf-8") for name in ("schema/facts.sql", "loaders/spelling.py")]
    parts += [text for name, text in _texts().items() if name.startswith(folder)]
    return xxhash.xxh3_128_hexdigest("".join(parts).encode())
