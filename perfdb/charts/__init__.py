"""Altair charts. They draw what the views computed, and compute nothing but positions."""

SUFFIXES = (".html", ".svg", ".png", ".pdf")
