"""Templates as responses, under a policy that lets a page load and contact nothing but this service."""

from typing import Any

from fastapi.responses import HTMLResponse

from loamlight.documents.rendering import page_headers, templates_of
from loamlight.web.assets import ADDRESSES

# Plotly writes style elements and attributes. A style can fetch nothing from elsewhere, and no inline script runs.
POLICY = "script-src 'self'; connect-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"

_templates = templates_of("loamlight.web")
_templates.globals["assets"] = ADDRESSES
_templates.policies["json.dumps_kwargs"] = {"sort_keys": False}  # menus keep their order


def rendered(template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status, page_headers(POLICY))
