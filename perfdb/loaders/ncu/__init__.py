"""Nsight Compute: reports, and the CSV and text that ncu prints."""
