"""The JSON bodies that routes declare. FastAPI would parse and validate them on the event loop, however faulty."""

import json
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from loamlight.errors import InputError, TooLargeError

# Each value or field can be a fault, and a fault takes far more memory than it does.
MOST_VALUES = 250_000
MOST_FIELDS = 1_000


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
    if sum(map(content.count, (b",", b"[", b"{"))) > MOST_VALUES:
        raise TooLargeError(f"This request's body may hold at most {MOST_VALUES:,} values; send it in smaller parts.")
    try:
        parsed = json.loads(content, object_hook=_with_few_fields)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not usable JSON: {error}.") from None
    model, faults = route.body_field.validate(parsed, loc=("body",))
    if faults:
        raise RequestValidationError(faults)
    return model


def _with_few_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if len(fields) > MOST_FIELDS:
        raise ValueError(f"an object has more than {MOST_FIELDS:,} fields")
    return fields
