"""Numbers as tools and spreadsheets print them, in either decimal convention."""

import re
from collections.abc import Iterable

from perfdb.errors import BadProfile

_SPACERS = str.maketrans("", "", " '\u2019\u00a0\u202f")
_UNKNOWN = re.compile(r"(\(!\))?(|n/a|[-+]?nan|[-+]?inf|nodata|-)", re.IGNORECASE)


def _pattern(group: str, decimal: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}(\{group}\d{{2,3}})*\{group}\d{{3}})"
    return re.compile(rf"[-+]?({whole}(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?", re.ASCII)


_WITH_POINT = _pattern(",", ".")
_WITH_COMMA = _pattern(".", ",")


class Numbers:
    """Reads the numbers of one file. Any value that only one convention explains settles it for all."""

    def __init__(self, printed: Iterable[str]) -> None:
        evidence: dict[bool, str] = {}
        grouped = ""
        for text in printed:
            if text.isdigit():
                continue
            bare = text.translate(_SPACERS)
            point, comma = _WITH_POINT.fullmatch(bare), _WITH_COMMA.fullmatch(bare)
            if bool(point) != bool(comma):
                evidence.setdefault(bool(comma), text)
            elif point and "." in bare:
                grouped = text
        if len(evidence) > 1:
            raise BadProfile(f"mixes decimal points ({evidence[False]}) and commas ({evidence[True]}); export it again")
        if grouped and not evidence:
            raise BadProfile(f"has {grouped}, which may be a decimal or thousands; export it again with LC_ALL=C")
        self._pattern = _WITH_COMMA if True in evidence else _WITH_POINT
        self._marks = str.maketrans(",", ".", ".") if True in evidence else str.maketrans("", "", ",")

    def read(self, text: str) -> float | int | str | None:
        """None for the ways of saying "unknown"; the text itself if it is no number."""
        bare = text.translate(_SPACERS)
        if len(bare) > 100 or not self._pattern.fullmatch(bare):
            return None if _UNKNOWN.fullmatch(bare) else text
        plain = bare.translate(self._marks)
        return int(plain) if plain.isdigit() else float(plain)
