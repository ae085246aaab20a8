"""The workbench's pages and the calibration report."""

from fastapi import FastAPI


def add_pages(app: FastAPI) -> None:
    """Serve the workbench beside the API."""
