"""Writes docs/commands.md and docs/views.md from the commands' help and the database's own comments."""

from pathlib import Path

from typer.testing import CliRunner

from perfdb.cli.app import app
from perfdb.commands.describe import description_rows
from perfdb.storage import database, definitions

NOTICE = "Written by `scripts/write_reference.py`; edit the source, not this page."


def commands_page() -> str:
    sections = [f"# Commands\n\n<!-- {NOTICE} -->\nExit status: 0 done, 1 bad input or a failed check, 2 bad usage.\n"]
    for command in app.registered_commands:
        name = command.callback.__name__
        shown = CliRunner().invoke(app, [name, "--help"], prog_name="perfdb", terminal_width=100).output
        sections.append(f"## {name}\n\n```text\n{shown}```\n")
    return "\n".join(sections)


def views_page() -> str:
    index = ", ".join(f"[`{one.name}`](#{one.name})" for one in definitions.public())
    sections = [f"# Views and macros\n\n<!-- {NOTICE} -->\nUnits are in the names. Unknown is NULL.\n\n{index}\n"]
    with database.reading_empty() as connection:
        ((empty,),) = connection.execute("SELECT path FROM duckdb_databases() WHERE NOT internal").fetchall()
        for one in definitions.public():
            rows = description_rows(one.name, db=empty).rows
            if one.kind == "VIEW":
                head, table = "", "| Column | Type | Meaning |\n|---|---|---|\n"
            else:
                head, table, rows = f"`{one.name}{one.parameters}`\n\n", "| Column | Meaning |\n|---|---|\n", rows[1:]
            table += "".join(f"| `{name}` | {' | '.join(rest)} |\n" for name, *rest in rows)
            sections.append(f"## {one.name}\n\n{head}{one.description}\n" + (f"\n{table}" if rows else ""))
    return "\n".join(sections)


PAGES = {"commands.md": commands_page, "views.md": views_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (Path(__file__).parent.parent / "docs" / page).write_text(write(), encoding="utf-8")
