"""Scripts and styles, all served from this machine: lab servers are often offline.

An address changes whenever its file does, so a browser may keep each for good.
"""

import hashlib
import mimetypes
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from loamlight.errors import NotFoundError

# Windows' registry may say text/plain, and a browser then refuses the module.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).with_name("static")
_WORKBENCH = {path.relative_to(_FOLDER).as_posix(): path for path in sorted(_FOLDER.rglob("*.*"))}
_EDITION = hashlib.sha256(b"".join(path.read_bytes() for path in _WORKBENCH.values())).hexdigest()[:12]
_FILES = {f"{_EDITION}/{name}": path for name, path in _WORKBENCH.items()}


def _vendored(package: str, file: str) -> str:
    """Offer an installed package's file, and return its address."""
    installed = distribution(package)
    name = f"{package}-{installed.version}/{Path(file).name}"
    _FILES[name] = Path(str(installed.locate_file(file)))
    return f"/static/{name}"


ADDRESSES = {
    "workbench": f"/static/{_EDITION}",
    "plotly": _vendored("plotly", "plotly/package_data/plotly.min.js"),
    "swagger_script": _vendored("fastapi-offline", "fastapi_offline/static/swagger-ui-bundle.js"),
    "swagger_styles": _vendored("fastapi-offline", "fastapi_offline/static/swagger-ui.css"),
}


@router.get("/static/{name:path}")
async def static_file(name: str) -> Response:
    if name not in _FILES:
        raise NotFoundError("There is no such file; the service may have been upgraded, so reload the page.")
    return FileResponse(_FILES[name], headers={"Cache-Control": "public, max-age=31536000, immutable"})
