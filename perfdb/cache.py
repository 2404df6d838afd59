"""Files that are slow to make and the same for everyone: an empty database, the chart runtime."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import xxhash

PREBUILT = Path(__file__).parent / "prebuilt"  # filled when the package is built


def folders() -> list[Path]:
    """Where to look; the last is where to write."""
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    return [PREBUILT, Path(home_cache, "perfdb")]


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """The bytes kept under `name`, which must change whenever `build` would give others."""
    for folder in folders():
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            # The checksum catches a write that was cut short, or is still going on.
            if stored[:16] == xxhash.xxh3_128_digest(stored[16:]):
                return stored[16:]
    content = build()
    with contextlib.suppress(OSError):  # a read-only home only costs time
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(xxhash.xxh3_128_digest(content) + content)
    return content
