"""Reading a text file whole, whether or not it is gzipped."""

import gzip
import json
import zlib
from pathlib import Path

from perfdb.errors import BadProfile
from perfdb.loaders import limits

GZIP_MAGIC = b"\x1f\x8b"


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's content, or only its first `most` bytes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.peek(2)[:2] != GZIP_MAGIC:
            if most is None:
                limits.check(size, limits.TEXT_BYTES, "bytes of text")
            return file.read(most)
        limit = min(limits.TEXT_BYTES, limits.expansion(size, limits.GZIP_RATIO))
        try:
            content = gzip.GzipFile(fileobj=file).read(most or limit + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise BadProfile(f"is a damaged gzip file ({error}); copy or collect it again") from error
    limits.check(len(content), limit, "bytes once unpacked", "unpack it yourself if it is a real profile")
    return content


def decoded(content: bytes) -> str:
    # A program's own output surrounds ncu's, so stray bytes cannot be an error.
    return content.decode(json.detect_encoding(content), errors="replace")


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def lines(text: str) -> list[str]:
    """Unlike `splitlines`, breaks only where a file does: names can hold form feeds."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
