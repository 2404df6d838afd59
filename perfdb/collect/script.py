"""The passes as a shell script, for a batch job."""

import shlex
from pathlib import Path

from perfdb.collect.passes import REPORT_SUFFIXES, TREE_SUFFIXES, Job

# In a job's stem, stands for what makes the folder new each time that the script runs. No argument can hold it.
STAMP = "\0"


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
        "stamp=$(date +%Y%m%d-%H%M%S)-$(mktemp -u XXXXXX)",
        f"mkdir -p {folder}",
        *tree_pass[calltree],
        job.ncu(metrics).as_shell(),
        "",
        "# Only the finished files are loaded. The folder can also be loaded later, on any machine.",
        "set --",
        f"for file in {' '.join(f'{stem}*{suffix}' for suffix in TREE_SUFFIXES + REPORT_SUFFIXES)}; do",
        '  if [ -e "$file" ]; then set -- "$@" "$file"; fi',
        "done",
        f'perfdb load {shlex.join(load_options)} -- "$@"',
    ]
    return "\n".join(lines).replace(STAMP, """'"$stamp"'""") + "\n"  # a word that holds it is in single quotes
