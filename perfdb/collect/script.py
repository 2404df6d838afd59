"""The passes as a shell script, for a batch job."""

import shlex
from pathlib import Path

from perfdb.collect.passes import Job


def batch_script(job: Job, calltree: str, metrics: list[str], load_options: list[str]) -> str:
    folder, stem = shlex.quote(str(Path(job.stem).parent)), shlex.quote(job.stem)
    nsys = f'{job.nsys().as_shell()} || echo "nsys failed; going on without a call tree" >&2'
    tree_pass = {
        "caliper": [job.caliper().as_shell()],
        "nsys": [job.nsys().as_shell()],
        "auto": ["if command -v nsys >/dev/null; then", f"  {nsys}", "fi"],
        "none": [],
    }
    lines = [
        "#!/bin/sh",
        "set -e",
        f"mkdir -p {folder}",
        *tree_pass[calltree],
        job.ncu(metrics).as_shell(),
        "",
        "# This can also run later, on any machine. Only the finished files are loaded.",
        "set --",
        f"for file in {stem}*.cali {stem}*.sqlite {stem}*.ncu-rep; do",
        '  if [ -e "$file" ]; then set -- "$@" "$file"; fi',
        "done",
        f'perfdb load {shlex.join(load_options)} -- "$@"',
    ]
    return "\n".join(lines) + "\n"
