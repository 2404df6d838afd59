"""The most that one file may hold. Past these, a file is refused before it can exhaust the machine."""

from perfdb.errors import BadProfile

NESTING = 256
NAME_CHARACTERS = 100_000
LAUNCHES = 2_000_000
EVENTS = 50_000_000
VALUES = 500_000_000
TEXT_BYTES = 2 << 30
ENTRY_BYTES = 256 << 20

# Real reports shrink up to 160 times in zstd and real traces 20 times in gzip. Small files may do better.
ZSTD_RATIO = 2000
GZIP_RATIO = 200
FREE_EXPANSION_BYTES = 64 << 20


def check(amount: int, limit: int, what: str, remedy: str = "profile a shorter part of the program") -> None:
    if amount > limit:
        raise BadProfile(f"has more than the limit of {limit:,} {what}; {remedy}")


def check_nesting(depth: int) -> None:
    check(depth, NESTING, "nested regions", "look for a region that is begun but never ended")


def expansion(compressed_bytes: int, ratio: int) -> int:
    return max(FREE_EXPANSION_BYTES, compressed_bytes * ratio)
