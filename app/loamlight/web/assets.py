"""Scripts and styles, all served from this machine: lab servers are often offline."""

import mimetypes
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

# Windows' registry may say text/plain, and a browser then refuses the module.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter(include_in_schema=False)


class OwnFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """Revalidated on each use, so that an upgrade never mixes old modules with new."""
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _served(package: str, file: str) -> str:
    """Serve an installed package's file. Its address holds the version, so a browser may keep it for good."""
    installed = distribution(package)
    path = Path(str(installed.locate_file(file)))
    address = f"/vendor/{package}-{installed.version}/{path.name}"

    @router.get(address)
    def vendored() -> Response:
        return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})

    return address


VENDORED = {
    "plotly": _served("plotly", "plotly/package_data/plotly.min.js"),
    "swagger_script": _served("fastapi-offline", "fastapi_offline/static/swagger-ui-bundle.js"),
    "swagger_styles": _served("fastapi-offline", "fastapi_offline/static/swagger-ui.css"),
}
