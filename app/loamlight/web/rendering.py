"""Templates as responses, under a policy that lets a page load and contact nothing but this service."""

from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from loamlight import __version__
from loamlight.web import words
from loamlight.web.assets import ADDRESSES

CLOSED = "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# Plotly writes style elements and attributes. A style can fetch nothing from elsewhere, and no inline script runs.
PAGE_POLICY = (
    f"{CLOSED}; script-src 'self'; connect-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"
)
REPORT_POLICY = f"{CLOSED}; style-src 'unsafe-inline'; img-src data:"

_templates = Environment(
    loader=PackageLoader("loamlight.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"software": __version__, "assets": ADDRESSES, "words": words}
_templates.filters |= {"figure": words.figure, "setting": words.setting}
_templates.policies["json.dumps_kwargs"] = {"sort_keys": False}  # menus keep their order


def rendered(template: str, *, status: int = 200, policy: str = PAGE_POLICY, **values: Any) -> HTMLResponse:
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
    return HTMLResponse(_templates.get_template(template).render(values), status, headers)
