"""Files that are slow to make and the same for everyone: an empty database, the chart runtime."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import xxhash


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """The bytes kept under `name`, which must change whenever `build` would give others."""
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    file = Path(home_cache, "perfdb", name)
    with contextlib.suppress(OSError):
        stored = file.read_bytes()
        # The checksum catches a write that was cut short, or is still going on.
        if stored[:16] == xxhash.xxh3_128_digest(stored[16:]):
            return stored[16:]
    content = build()
    with contextlib.suppress(OSError):  # a read-only home only costs time
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(xxhash.xxh3_128_digest(content) + content)
    return content
