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

    def __init__(self, printed: Iterable[str] | None = None) -> None:
        self._evidence: dict[bool, str] = {}
        self._grouped = ""
        self.is_settled = True  # whether all that was seen can be read already
        if printed is not None:
            self.see(printed)
            self.conclude()

    def see(self, printed: Iterable[str]) -> None:
        evidence = self._evidence
        for text in printed:
            if text.isdigit() or (False in evidence and _WITH_POINT.fullmatch(text)):
                continue
            bare = text.translate(_SPACERS)
            point, comma = _WITH_POINT.fullmatch(bare), _WITH_COMMA.fullmatch(bare)
            if bool(point) != bool(comma):
                evidence.setdefault(bool(comma), text)
            elif point and ("." in bare or "," in bare):
                self._grouped, self.is_settled = text if "." in bare else self._grouped, False
        if len(evidence) > 1:
            raise BadProfile(f"mixes decimal points ({evidence[False]}) and commas ({evidence[True]}); export it again")
        self.is_settled |= bool(evidence)
        self._pattern = _WITH_COMMA if True in evidence else _WITH_POINT

    def conclude(self) -> None:
        if self._grouped and not self._evidence:
            raise BadProfile(f"has {self._grouped}, which may be a decimal or thousands; export it again with LC_ALL=C")

    def read(self, text: str) -> float | int | str | None:
        """None for the ways of saying "unknown"; the text itself if it is no number."""
        bare = text if text.isascii() and " " not in text and "'" not in text else text.translate(_SPACERS)
        if len(bare) > 100 or not self._pattern.fullmatch(bare):
            return None if _UNKNOWN.fullmatch(bare) else text
        plain = bare.replace(".", "").replace(",", ".") if True in self._evidence else bare.replace(",", "")
        return int(plain) if plain.isdigit() else float(plain)
