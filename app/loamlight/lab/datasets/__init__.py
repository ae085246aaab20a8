"""Data sets: their samples, scans, reference values and files."""
