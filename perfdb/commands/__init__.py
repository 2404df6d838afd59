"""A module per command. Its docstring is the command's help, and the function of its name is both the command and the
Python API."""
