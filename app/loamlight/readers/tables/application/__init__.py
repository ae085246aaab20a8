"""Applying a mapping, whether proposed, sent or remembered: cells become ids, scans, values and metadata."""
