"""Writes docs/commands.md and docs/views.md from the commands' help and the database's own comments."""

from pathlib import Path

from typer.testing import CliRunner

import perfdb
from perfdb.cli.app import COMMANDS, build
from perfdb.storage import database

NOTICE = "Written by `scripts/write_reference.py`; edit the source, not this page."


def commands_page() -> str:
    sections = [f"# Commands\n\n<!-- {NOTICE} -->\nExit status: 0 done, 1 bad input or a failed check, 2 bad usage.\n"]
    app = build()
    for name in COMMANDS:
        shown = CliRunner().invoke(app, [name, "--help"], prog_name="perfdb", terminal_width=100).output
        sections.append(f"## {name}\n\n```text\n{shown}```\n")
    return "\n".join(sections)


def views_page() -> str:
    listed = [(name.partition("(")[0], name, text) for name, text in perfdb.describe().itertuples(index=False)]
    index = ", ".join(f"[`{name}`](#{name})" for name, _, _ in listed)
    sections = [f"# Views and macros\n\n<!-- {NOTICE} -->\nUnits are in the names. Unknown is NULL.\n\n{index}\n"]
    with database.reading_empty() as connection:
        ((empty,),) = connection.execute(
            "SELECT path FROM duckdb_databases() WHERE NOT internal AND path NOTNULL"
        ).fetchall()
        for name, call, description in listed:
            rows = list(perfdb.describe(name, db=empty).itertuples(index=False))
            if name == call:
                head, table = "", "| Column | Type | Meaning |\n|---|---|---|\n"
            else:
                head, table, rows = f"`{call}`\n\n", "| Column | Meaning |\n|---|---|\n", rows[1:]
            table += "".join(f"| `{column}` | {' | '.join(rest)} |\n" for column, *rest in rows)
            sections.append(f"## {name}\n\n{head}{description}\n" + (f"\n{table}" if rows else ""))
    return "\n".join(sections)


PAGES = {"commands.md": commands_page, "views.md": views_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (Path(__file__).parent.parent / "docs" / page).write_text(write(), encoding="utf-8")
