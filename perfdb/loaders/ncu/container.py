"""The framing of a report: a magic number, a header, then blocks of length-prefixed entries."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

from perfdb.errors import BadProfile
from perfdb.loaders import limits

_MAGIC = b"NVR\0"
_VERSION = 7


class CutShort(BadProfile):
    def __init__(self, *_: object) -> None:  # unpickling passes the message
        super().__init__(
            "ends in the middle of a block, as after a killed job; add --partial to load the launches that are whole"
        )


def is_compressed_report(path: Path) -> bool:
    try:
        with zstd.open(path) as file:
            return bool(file.read(len(_MAGIC)) == _MAGIC)
    except (EOFError, zstd.ZstdError):
        return False


class Container:
    def __init__(self, file: IO[bytes], stored: IO[bytes], size: int) -> None:
        self._file, self._stored, self._size = file, stored, size
        compressed = file is not stored
        self.compressed = compressed
        self._limit = limits.expansion(size, limits.ZSTD_RATIO) if compressed else size
        self.offset = 0

    def check_version(self) -> None:
        from perfdb.loaders.ncu.messages import MESSAGES

        self.skip_to(len(_MAGIC))
        version = MESSAGES["FileHeader"].FromString(self.entry()).version
        if version != _VERSION:
            raise BadProfile(
                f"has report format {version}, and perfdb reads format {_VERSION}; "
                "load the output of `ncu --import FILE --csv --page raw --print-units base` instead"
            )

    def blocks(self) -> Iterator[tuple[int, Any]]:
        """Each block's offset and header. The caller may read the block's entries before the next."""
        from perfdb.loaders.ncu.messages import MESSAGES

        while self._has_more():
            start = self.offset
            encoded = self.entry()
            if not encoded:
                raise CutShort  # zeros, which a crash leaves at the end of a file
            header = MESSAGES["BlockHeader"].FromString(encoded)
            end = self.offset + header.payload_size
            yield start, header
            if self.offset > end:
                raise BadProfile(f"is damaged: the block at byte {start} overruns its size; collect it again")
            self.skip_to(end)

    def progress(self) -> float:
        return self._stored.tell() / self._size

    def entry(self) -> bytes:
        size = int.from_bytes(self._read(4), "little")
        self._check_reach(self.offset + size)
        limits.check(size, limits.ENTRY_BYTES, "bytes in one result", "the file is damaged")
        return self._read(size)

    def skip_entry(self) -> None:
        size = int.from_bytes(self._read(4), "little")
        self.skip_to(self.offset + size)

    def skip_to(self, offset: int) -> None:
        if offset != self.offset:
            self._check_reach(offset)
            if self._file.seek(offset) != offset:
                raise CutShort
            self.offset = offset

    def _has_more(self) -> bool:
        return bool(cast(Any, self._file).peek(1)) if self.compressed else self.offset < self._limit

    def _check_reach(self, offset: int) -> None:
        if self.compressed:
            limits.check(offset, self._limit, "bytes once unpacked", "unpack it with zstd if it is real")
        elif offset > self._limit:
            raise CutShort

    def _read(self, size: int) -> bytes:
        content = self._file.read(size)
        if len(content) < size:
            raise CutShort
        self.offset += size
        return content


@contextmanager
def open_report(path: Path) -> Iterator[Container]:
    from google.protobuf.message import DecodeError

    with path.open("rb", buffering=4096) as file:
        compressed = file.read(len(_MAGIC)) != _MAGIC
        file.seek(0)
        stream = cast(IO[bytes], zstd.ZstdFile(file)) if compressed else file
        try:
            container = Container(stream, file, path.stat().st_size)
            container.check_version()
            yield container
        except EOFError as error:
            raise CutShort from error
        except (DecodeError, zstd.ZstdError) as error:
            raise BadProfile(f"is damaged ({error}); copy or collect it again") from error
