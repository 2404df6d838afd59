"""Charts, as Vega-Lite specifications. Importing Altair takes longer than drawing, so only Python's callers do."""
