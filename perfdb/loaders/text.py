"""Reading a text file, whether or not it is gzipped."""

import contextlib
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import cast

from perfdb.errors import BadProfile
from perfdb.loaders import limits


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's content, or only its first `most` bytes."""
    if most is None and not is_packed(path):
        limits.check(path.stat().st_size, limits.TEXT_BYTES, "bytes of text")
    with unpacked(path) as (file, _):
        content = file.read(most or (min(limits.TEXT_BYTES, _most_unpacked(path)) + 1 if is_packed(path) else -1))
    limits.check(len(content), limits.TEXT_BYTES, "bytes of text")
    _check_unpacked(len(content), path)
    return content


@contextlib.contextmanager
def unpacked(path: Path) -> Iterator[tuple[io.BufferedReader, Callable[[], float]]]:
    """The file's content as a stream, and a function that checks how much that has been, and gives its share."""
    size = path.stat().st_size or 1

    def progress() -> float:
        _check_unpacked(stream.tell(), path)
        return file.tell() / size

    with path.open("rb") as file:
        stream = file
        if not is_packed(path):
            yield stream, progress
            return
        from isal import igzip, isal_zlib  # three times as fast as zlib

        try:
            stream = cast(io.BufferedReader, igzip.GzipFile(fileobj=file))  # type: ignore[no-untyped-call]
            yield stream, progress
        except (EOFError, igzip.BadGzipFile, isal_zlib.IsalError) as error:  # type: ignore[misc]
            raise BadProfile(f"is a damaged gzip file ({error}); copy or collect it again") from error


@contextlib.contextmanager
def streamed(path: Path) -> Iterator[tuple[Iterator[str], Callable[[], float]]]:
    """As `unpacked`, in lines. Any ending becomes a line feed."""

    def lines() -> Iterator[str]:
        for block in iter(partial(reader.read, 1 << 20), ""):
            rest = reader.readline(limits.ENTRY_BYTES)
            limits.check(len(rest) + 1, limits.ENTRY_BYTES, "characters in a line", "the file is damaged")
            progress()
            yield from io.StringIO(block + rest, newline="\n")

    with unpacked(path) as (file, progress):
        reader = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors="replace")
        yield lines(), progress


def _most_unpacked(path: Path) -> int:
    return limits.expansion(path.stat().st_size, limits.GZIP_RATIO)


def _check_unpacked(size: int, path: Path) -> None:
    limits.check(size, _most_unpacked(path), "bytes once unpacked", "unpack it yourself if it is a real profile")


def decoded(content: bytes) -> str:
    # A program's own output surrounds ncu's, so stray bytes cannot be an error.
    return content.decode(json.detect_encoding(content), errors="replace")


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def lines(text: str) -> list[str]:
    """Unlike `splitlines`, breaks only where a file does: names can hold form feeds."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
