"""The workbench's pages and the calibration report."""

from fastapi import FastAPI

from loamlight.web import assets, pages, sessions
from loamlight.web.report import routes as report


def add_pages(app: FastAPI) -> None:
    """Serve the workbench beside the API."""
    for router in (report.router, sessions.router, pages.router, assets.router):
        app.include_router(router)
