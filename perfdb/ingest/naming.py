"""What a file's name says: the stem that it shares with its run's other files, and its rank."""

import os
import re
from collections import defaultdict
from pathlib import Path

_RANK = re.compile(r"(?P<joint>[-_.]?)(?<![a-z])rank[-_.]?(?P<number>\d{1,7})(?!\d)", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.pt\.trace|\.survey|\.roofs|\.perfdb-lines)?\.[\w-]*[A-Za-z][\w-]*(\.gz)?$")


def stem_of(name: str, rank: int | None) -> str:
    """The name without its suffixes, and without the file's rank."""
    stem = _SUFFIXES.sub("", name) or name
    if (found := _last_rank(stem)) and int(found["number"]) == rank:
        stem = stem[: found.start()] + stem[found.end() :]
    return stem.strip("-_.") or "ranks"


class RanksInNames:
    """`rank8` is an MPI rank in `app.rank8`, but a setting in `lora_rank8`. The folder's other names tell which."""

    def __init__(self) -> None:
        self._numbers: dict[Path, dict[str, set[int]]] = {}

    def of(self, path: Path, *, declared: bool) -> int | None:
        found = _last_rank(path.name)
        if not found:
            return None
        number = int(found["number"])
        numbers = {number} | self._in_folder(path.parent)[stem_of(path.name, number)]
        is_dense = 0 in numbers or len(numbers) > 0.7 * (max(numbers) + 1)
        stands_alone = found["joint"] == "." or found.start() == 0
        has_neighbour = len(numbers) == 1 or any(other + 1 in numbers for other in numbers)
        return number if declared or is_dense or (stands_alone and has_neighbour) else None

    def _in_folder(self, folder: Path) -> dict[str, set[int]]:
        if folder not in self._numbers:
            self._numbers[folder] = defaultdict(set)
            for name in os.listdir(folder):  # noqa: PTH208 - only the names are needed
                if found := _last_rank(name):
                    self._numbers[folder][stem_of(name, int(found["number"]))].add(int(found["number"]))
        return self._numbers[folder]


def _last_rank(name: str) -> re.Match[str] | None:
    return next(reversed(list(_RANK.finditer(name))), None)
