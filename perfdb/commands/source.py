"""Print the hot lines of a kernel's source, with their figures.

Example: perfdb source blur_hist --run baseline
"""

from pathlib import Path, PurePosixPath
from typing import Annotated

from perfdb import messages
from perfdb.commands.options import Cli, Db, PathLike, Region, Runs, as_frame, command
from perfdb.commands.selection import among, selected, within
from perfdb.errors import PerfdbError
from perfdb.loaders import text
from perfdb.rows import Answer, Rows

_COLUMNS = """
    run, region, kernel, file, line, instruction_pct, stall_pct, stall,
    excess_sectors, excess_wavefronts, local_sectors, atomic_sectors, text
"""


@command(as_frame)
def source(
    kernel: Annotated[str, Cli("A kernel's name, or a glob.", flags=())],
    *,
    run: Runs = None,
    region: Region = None,
    min_pct: Annotated[float, Cli("Show the lines that have this share of any cost.", "PCT")] = 2,
    source_dir: Annotated[
        PathLike | None, Cli("Where the files are, if the report does not embed them.", "FOLDER")
    ] = None,
    db: Db = None,
) -> Answer:
    """The lines of a kernel that have `min_pct` of its instructions, stalls or wasted traffic."""
    with selected(db, run, newest=True) as (connection, runs):
        named = "(kernel = $1 OR kernel GLOB $1 OR _derived.function_name(signature) = $1)"
        query = f"""
            SELECT {_COLUMNS} FROM _derived.line_shares
            WHERE {among(runs)} AND {within(region)} AND {named} AND greatest_pct >= $2
            ORDER BY run, path, kernel, file, line
        """
        rows = Rows.of(connection, query, [kernel, min_pct])
        others = connection.execute(
            f"SELECT DISTINCT kernel FROM source_lines WHERE {among(runs)} ORDER BY 1"
        ).fetchall()
    if not rows.rows:
        raise PerfdbError(
            f"no lines of {kernel} were found; these kernels have some: {messages.listed([name for (name,) in others])}"
            if others
            else f"{messages.listed(runs)} has no source metrics; on NVIDIA GPUs, "
            "use `perfdb profile` or `ncu --set full`"
        )
    records = rows.records()
    absent = {record["file"] for record in records if record["file"] and record["text"] is None}
    on_disk = {file: _read(file, source_dir) for file in absent}
    for record in records:
        if record["line"] and (lines := on_disk.get(record["file"])):
            record["text"] = "".join(lines[record["line"] - 1 : record["line"]])
    notes = [
        f"{file} is read from disk, and may have changed" if lines else f"{file} was not found; give --source-dir"
        for file, lines in sorted(on_disk.items())
    ]
    if not any(record["line"] for record in records):
        notes.append("The kernel has no line table; compile it with -lineinfo (Numba: lineinfo=True)")
    return Answer(Rows(rows.columns, [tuple(record.values()) for record in records]), notes)


def _read(file: str, folder: PathLike | None) -> list[str]:
    """Under a folder, the longest ending of its path that exists."""
    parts = PurePosixPath(file.replace("\\", "/")).parts
    endings = [Path(folder, *parts[at:]) for at in range(len(parts)) if parts[at] != "/"] if folder else [Path(file)]
    found = next((path for path in endings if path.is_file()), None)
    return text.lines(text.read_text(found)) if found else []
