"""The notices of the libraries that pages bundle."""

from importlib import metadata

_VEGA = """Vega, Vega-Lite and vega-embed: Copyright (c) University of Washington Interactive Data Lab.
They are bundled by vl-convert, and all four are under the BSD 3-Clause licence below.
They contain D3: Copyright Mike Bostock, ISC licence.
"""
_DATATABLES = """DataTables: Copyright (c) SpryMedia Ltd. jQuery: Copyright OpenJS Foundation and other contributors.
They are bundled by ITables, and all three are under the MIT licence below.
The bundle ends with the notices of its other parts.
"""


def charts() -> str:
    return f"{_VEGA}\n{_text('vl-convert-python')}\n"


def tables() -> str:
    return f"{_DATATABLES}\n{_text('itables')}\n"


def _text(package: str) -> str:
    return metadata.distribution(package).read_text("licenses/LICENSE") or ""
