"""The script that draws charts in a browser."""

import vl_convert

from perfdb.cache import cached


def runtime() -> str:
    """Vega, Vega-Lite and vega-embed in one."""
    name = f"vega-{vl_convert.__version__}.js"
    return cached(name, lambda: vl_convert.javascript_bundle(None, None).encode()).decode()
