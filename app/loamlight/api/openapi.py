"""What the OpenAPI document cannot learn from the routes' signatures."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from loamlight.api import intake, problems

IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeating a request with the same key returns its first reply.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
PROBLEM = {"content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema:
        return app.openapi_schema
    schema = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    bodies = sorted(intake.DESCRIBED | {problems.Problem}, key=lambda model: model.__name__)
    extra = models_json_schema([(model, "validation") for model in bodies], ref_template="#/components/schemas/{model}")
    components = schema["components"]
    components["schemas"] = extra[1]["$defs"] | components["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items() if path.startswith(("/v1", "/metrics")) else ():
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused; nothing was stored", **PROBLEM}
            operation["responses"]["5XX"] = {"description": "The database or model store is unavailable", **PROBLEM}
            if method == "post":
                operation.setdefault("parameters", []).append(IDEMPOTENCY_KEY)
    app.openapi_schema = schema
    return schema
