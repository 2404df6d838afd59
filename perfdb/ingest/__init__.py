"""From paths to runs: finding files, grouping them, parsing them and deciding where they belong."""
