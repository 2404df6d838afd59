"""Text for people: on stderr, and harmless whatever a profile put into it."""

import contextlib
import os
import re
import string
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot drive the terminal or break a line."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str) -> None:
    print("\r\x1b[K" * sys.stderr.isatty() + printable(line), file=sys.stderr)  # over a progress bar, if any


@contextlib.contextmanager
def progress(title: str, total: float = 1) -> Iterator[Callable[[float], object]]:
    """Gives a function to call with each amount of work done. Long work shows a bar on a terminal."""
    if not sys.stderr.isatty():  # importing tqdm would slow every batch job
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(
        desc=title, total=total, delay=1, leave=False, bar_format="{desc} {bar} {percentage:.0f}% {elapsed}"
    ) as bar:
        yield lambda amount: bar.update(min(amount, total - bar.n))


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith(("ch", "s")) else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def listed(names: Sequence[str], most: int = 6) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shortened(text: str, width: int) -> str:
    """Cut from the middle: names differ at either end."""
    if len(text) <= width:
        return text
    tail = width // 3
    return f"{text[: width - tail - 1]}…{text[-tail:]}"


def shortened_apart(names: Iterable[str], width: int) -> dict[str, str]:
    """Each name shortened, keeping the word at which it differs from those that would otherwise look the same."""
    alike = defaultdict(set)
    for name in names:
        alike[shortened(name, width)].add(name)
    short = {}
    for plain, group in alike.items():
        shared = os.path.commonprefix(sorted(group))  # noqa: RUF071 (these are no paths)
        start = len(shared.rstrip(string.ascii_letters + string.digits))
        start = start if len(shared) - start < width // 4 else len(shared)
        head = width // 3
        for name in group:
            short[name] = plain if len(group) == 1 else f"{name[:head]}…{shortened(name[start:], width - head - 1)}"
    return short
