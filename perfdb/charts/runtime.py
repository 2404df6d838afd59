"""The script that draws charts in a browser."""

import vl_convert

from perfdb.cache import cached


def runtime() -> str:
    """Vega, Vega-Lite and vega-embed in one."""
    release = vl_convert.__version__  # type: ignore[attr-defined]
    return cached(f"vega-{release}.js", lambda: vl_convert.javascript_bundle().encode()).decode()  # type: ignore[call-arg]
