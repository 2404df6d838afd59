"""The report of `perfdb profile`'s last pass, which profiles a few launches again only for their source lines."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from perfdb.loaders import shapes
from perfdb.loaders.formats import Options, Part, profiles_of
from perfdb.loaders.ncu import report
from perfdb.loaders.profile import Profile

_UNWANTED = (shapes.Launches, shapes.RuleMessages, shapes.Metadata, shapes.Arguments, shapes.DeviceAttributes)


def parts(path: Path, options: Options) -> list[Part]:
    return [partial(_lines_of, part) for part in report.parts(path, options)]


def _lines_of(part: Part) -> Iterator[Profile]:
    for profile in profiles_of(part):
        yield Profile({shape: chunks for shape, chunks in profile.tables.items() if shape not in _UNWANTED})
