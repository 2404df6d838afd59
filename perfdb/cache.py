"""Files that are slow to make and the same for everyone: an empty database, the chart runtime."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import xxhash


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """The bytes kept under `name`, which must change whenever `build` would give others."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "perfdb"
    with contextlib.suppress(OSError):
        stored = (folder / name).read_bytes()
        # The checksum catches a write that was cut short, or is still going on.
        if stored[:16] == xxhash.xxh3_128_digest(stored[16:]):
            return stored[16:]
    content = build()
    with contextlib.suppress(OSError):  # a read-only home only costs time
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        (folder / name).write_bytes(xxhash.xxh3_128_digest(content) + content)
    return content
