"""The JSON bodies that routes declare. FastAPI would parse and validate them on the event loop, however faulty."""

import json
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from loamlight.api import json_limits
from loamlight.errors import InputError


class Validated(Request):
    """Hands FastAPI the finished model, which it does not validate again."""

    def __init__(self, request: Request, content: bytes, model: Any) -> None:
        super().__init__(request.scope, request.receive)
        self._content, self._model = content, model

    async def body(self) -> bytes:
        return self._content

    async def json(self) -> Any:
        return self._model


async def validated(route: APIRoute, request: Request) -> Request:
    if not (content := await request.body()):
        return request
    return Validated(request, content, await run_in_threadpool(_model, route, content))


def _model(route: APIRoute, content: bytes) -> Any:
    assert route.body_field
    json_limits.REQUEST.enforce(content)
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not usable JSON: {error}.") from None
    model, faults = route.body_field.validate(parsed, loc=("body",))
    if faults:
        raise RequestValidationError(faults)
    return model
