"""Writing the files that commands produce."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from perfdb.errors import PerfdbError, UsageError

PathLike = str | os.PathLike[str]


def suffix_of(output: PathLike, known: Collection[str]) -> str:
    suffix = Path(output).suffix.lower()
    if suffix not in known:
        raise UsageError(f"{output} must end in one of {', '.join(known)}")
    return suffix


@contextlib.contextmanager
def replacing(output: PathLike) -> Iterator[Path]:
    """A path to write to, which takes the place of `output` only once it is whole."""
    target = Path(output).expanduser().resolve()
    draft = target.with_name(f".perfdb-{os.urandom(6).hex()}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise PerfdbError(f"cannot write {output}: {error.strerror}; choose another path") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
