"""The library function behind each command. The CLI prints what they return; the Python API is them."""
