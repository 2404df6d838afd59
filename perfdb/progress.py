"""A progress bar on stderr, for work that turns out to be long."""

import contextlib
import sys
import time
from collections.abc import Iterator

_QUIET_SECONDS = 1.0
_WIDTH = 30


class Progress(contextlib.AbstractContextManager["Progress"]):
    def __init__(self, title: str) -> None:
        self._title = title
        self._began = time.monotonic()
        self._done = 0.0
        self._shown = 0

    def advance(self, share: float) -> None:
        self._done = min(self._done + share, 1.0)
        filled = round(self._done * _WIDTH)
        self.show(f"[{'#' * filled}{'.' * (_WIDTH - filled)}] {self._done:.0%}")

    def show(self, state: str) -> None:
        elapsed = time.monotonic() - self._began
        if elapsed > _QUIET_SECONDS and sys.stderr.isatty():
            self._draw(f"{self._title} {state} {elapsed:.0f} s")

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Keep the bar from running into the lines printed meanwhile."""
        self._draw("")
        yield

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if line or self._shown:
            print(f"\r{line:<{self._shown}}\r", end="", file=sys.stderr, flush=True)
        self._shown = len(line)
