"""The pages. Each is one shell, which the module of its name in static/pages fills by calling the API."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from loamlight.api import access
from loamlight.errors import ForbiddenError, UnauthenticatedError
from loamlight.schemas.access import Role
from loamlight.web.forms import vocabulary
from loamlight.web.rendering import rendered

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Screen:
    name: str
    path: str
    title: str
    role: Role = "analyst"
    under: str | None = None  # the section that it belongs to, if it is not one itself

    @property
    def tab(self) -> str:
        """Its address as seen from the tabs beside it."""
        return self.path.rpartition("/")[2]


SECTIONS = (
    Screen("orders", "/", "Orders"),
    Screen("reports", "/reports", "Reports", "client"),
    Screen("datasets", "/datasets", "Data sets"),
    Screen("models", "/models", "Models", "predictor"),
    Screen("predict", "/predict", "Predict", "predictor"),
    Screen("results", "/results", "Results", "predictor"),
    Screen("controls", "/controls", "Controls", "predictor"),
    Screen("jobs", "/jobs", "Jobs"),
)
ORDER_TABS = tuple(
    Screen(name, f"/orders/{{dataset}}/{name.removeprefix('order-')}", title, under="orders")
    for name, title in {
        "order-results": "Results",
        "upload": "Add data",
        "order-analyses": "Analyses",
        "order-report": "Report",
        "samples": "Samples",
        "survey": "Survey",
        "order-details": "Details",
        "settings": "Settings",
    }.items()
)
DATASET_TABS = tuple(
    Screen(name, f"/datasets/{{dataset}}/{name}", title, under="datasets")
    for name, title in {
        "upload": "Add data",
        "explore": "Explore",
        "outliers": "Outliers",
        "suggest": "Analyse next",
        "train": "Train",
        "survey": "Survey",
        "studies": "Studies",
        "samples": "Samples",
        "settings": "Settings",
    }.items()
)
ADMINISTRATION = Screen("administration", "/admin/keys", "Admin", "admin")  # a section that opens on its first tab
ADMIN_TABS = tuple(
    Screen(name, f"/admin/{name}", title, "admin", under="administration")
    for name, title in {
        "keys": "Keys",
        "laboratory": "Laboratory",
        "webhooks": "Webhooks",
        "audit": "Audit trail",
    }.items()
)
DETAILS = (
    Screen("model", "/models/{model}", "Model", "predictor", under="models"),
    Screen("panel", "/panels/{panel}", "Panel", "predictor", under="models"),
    Screen("batch", "/results/{batch}", "Predictions", "predictor", under="results"),
    Screen("job", "/jobs/{job}", "Job", under="jobs"),
)


def _serve(page: Screen) -> None:
    @router.get(page.path, name=f"{page.name}_page")
    async def shell(request: Request) -> Response:
        try:
            caller = await access.identify(request)
            if page.path == "/" and not caller.may(page.role):
                return RedirectResponse("/predict" if caller.may("predictor") else "/reports", 303)
            caller.require(page.role)
        except UnauthenticatedError:
            query = request.scope["query_string"].decode("latin-1")
            here = quote(request.scope["path"]) + (query and f"?{query}")
            return RedirectResponse(f"/sign-in?{urlencode({'next': here})}", 303)
        except ForbiddenError as error:
            return rendered("refusal.html", status=403, title="Not for this key", problem=str(error))
        csrf = access.csrf_token(request.cookies.get(access.SESSION_COOKIE, ""))
        return rendered(
            "page.html",
            page=page,
            title=" · ".join([page.title, *request.path_params.values()]),
            caller=caller,
            csrf=csrf,
            sections=[section for section in (*SECTIONS, ADMINISTRATION) if caller.may(section.role)],
            tabs=next((tabs for tabs in (ORDER_TABS, DATASET_TABS, ADMIN_TABS) if page in tabs), ()),
            subject=request.path_params,
            vocabulary=vocabulary(),
        )


for _page in (*SECTIONS, *ORDER_TABS, *DATASET_TABS, *ADMIN_TABS, *DETAILS):
    _serve(_page)


@router.get("/docs")
def api_docs() -> Response:
    return rendered("docs.html", title="API")
