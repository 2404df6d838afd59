"""Altair takes as long to import as a query takes to run, and DuckDB lets other threads work meanwhile."""

import contextlib
import importlib
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def importing_meanwhile(module: str) -> Iterator[None]:
    thread = threading.Thread(target=importlib.import_module, args=[module])
    thread.start()
    try:
        yield
    finally:
        thread.join()
