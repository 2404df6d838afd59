"""Running the profilers: what to run, and running it."""
