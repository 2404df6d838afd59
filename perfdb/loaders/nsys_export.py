"""An .nsys-rep has no documented layout, so Nsight Systems converts it first."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import nsys
from perfdb.loaders.formats import Options
from perfdb.loaders.profile import Profile


def read(path: Path, options: Options) -> Iterator[Profile]:
    if not shutil.which("nsys"):
        raise BadProfile(
            "needs nsys, which is not on PATH; where it is installed, run "
            f"`nsys export --type sqlite {shlex.quote(path.name)}` and load the .sqlite file"
        )
    with tempfile.TemporaryDirectory(prefix="perfdb-") as folder:
        exported = Path(folder, "timeline.sqlite")
        command = ["nsys", "export", "--type", "sqlite", "--output", str(exported), str(path.absolute())]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode or not exported.exists():
            said = (done.stderr.strip() or done.stdout.strip() or "no message").splitlines()[-1]
            raise BadProfile(f"could not be exported by nsys ({said}); use the nsys that recorded it")
        yield from nsys.read_whole(exported)
