"""An embedded DuckDB database of GPU profiles."""

__version__ = "0.1.0"
