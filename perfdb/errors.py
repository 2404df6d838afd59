"""The errors that a user can act on; the CLI prints them as one line."""


class PerfdbError(Exception):
    """Something that the user can put right."""


class UsageError(PerfdbError):
    """Options that make no sense, whatever the data."""


class DatabaseError(PerfdbError):
    """The database is locked, full, foreign or damaged, whichever files are being loaded."""


class BadProfile(PerfdbError):
    """What is wrong with a file and what to do about it. The caller adds the file's name."""


class EmptyProfile(BadProfile):
    """A file without results. Among the ranks of a job it marks the run incomplete, and does not stop the load."""
