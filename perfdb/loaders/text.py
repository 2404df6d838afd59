"""Reading a text file, whether or not it is gzipped."""

import contextlib
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import limits

GZIP_MAGIC = b"\x1f\x8b"


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's content, or only its first `most` bytes."""
    size = path.stat().st_size
    with unpacked(path) as file:
        if not isinstance(file, gzip.GzipFile):
            if most is None:
                limits.check(size, limits.TEXT_BYTES, "bytes of text")
            return file.read(most)
        limit = min(limits.TEXT_BYTES, limits.expansion(size, limits.GZIP_RATIO))
        content = file.read(most or limit + 1)
    limits.check(len(content), limit, "bytes once unpacked", "unpack it yourself if it is a real profile")
    return content


@contextlib.contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """The file's content as a stream."""
    with path.open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP_MAGIC else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise BadProfile(f"is a damaged gzip file ({error}); copy or collect it again") from error


@contextlib.contextmanager
def streamed(path: Path) -> Iterator[Iterator[str]]:
    """Its lines, with their endings."""
    with unpacked(path) as file:
        lines = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors="replace", newline="")
        yield iter(partial(lines.readline, limits.ENTRY_BYTES), "")


def decoded(content: bytes) -> str:
    # A program's own output surrounds ncu's, so stray bytes cannot be an error.
    return content.decode(json.detect_encoding(content), errors="replace")


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def lines(text: str) -> list[str]:
    """Unlike `splitlines`, breaks only where a file does: names can hold form feeds."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
