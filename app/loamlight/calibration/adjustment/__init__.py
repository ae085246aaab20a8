"""Checking a calibration in service, and deriving a better one from it."""
