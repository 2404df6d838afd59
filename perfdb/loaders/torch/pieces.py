"""Cuts a Chrome trace between its events, so that each piece is a small trace of its own."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from perfdb.loaders import limits, text

PIECE_BYTES = 1 << 20
_START = re.compile(rb'"traceEvents"\s*:\s*\[')
# The end of one object and the start of one with a phase. In a string, its quotes would be escaped.
_BETWEEN = re.compile(rb'\}(\s*,\s*)(?=\{\s*"\w+"\s*:)(?=\{(?:[^{}]|\{[^{}]*\}){0,4000}?"ph"\s*:)')


def pieces(path: Path, share: int, shares: int) -> Iterator[tuple[bytes, float]]:
    """Every `shares`-th piece, with the part of the file that has been read by then."""
    with text.unpacked(path) as (file, progress):
        encoding = json.detect_encoding(file.peek(4)[:4])
        stream = cast(
            IO[bytes], file if encoding == "utf-8" else codecs.EncodedFile(file, "utf-8", encoding, "replace")
        )
        held, number = [b""], 0
        while block := stream.read(PIECE_BYTES):
            done = progress()
            has_begun = number or _START.search(b"".join([*held, block]))
            cut = _BETWEEN.search(block, 0 if number else len(block) // 2) if has_begun else None
            if cut and (number or _START.search(b"".join([*held, block[: cut.start()]]))):
                if number % shares == share:
                    yield b"".join([*held, block[: cut.start(1)], b"]}"]), done
                number += 1
                held = [b'{"traceEvents":[', memoryview(block)[cut.end(1) :]]  # type: ignore[list-item]
            else:
                held.append(block)
                limits.check(sum(map(len, held)), limits.ENTRY_BYTES, "bytes in one event", "the file is damaged")
        if number % shares == share:
            yield b"".join(held), 1
