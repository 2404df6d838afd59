"""One module per input format. Each parses a file into the shapes of `shapes.py`, and nothing more."""
