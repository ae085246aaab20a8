"""The workbench's pages."""

from fastapi import FastAPI

from loamlight.web import assets, pages, sessions


def add_pages(app: FastAPI) -> None:
    """Serve the workbench beside the API."""
    for router in (sessions.router, pages.router, assets.router):
        app.include_router(router)
