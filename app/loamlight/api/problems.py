"""Every error as application/problem+json (RFC 9457)."""

import errno
import traceback
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from loamlight import errors

MEDIA_TYPE = "application/problem+json"
MOST_PROBLEMS = 100
LONGEST_PROBLEM = 1000  # characters; a message may quote what was sent

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


class Cause(BaseModel):
    code: str | None = Field(description="for an invalid field, pydantic's error type")
    values: dict[str, Any] = Field(description="such as the `path` of the field or the `files` that it is about")


class Problem(BaseModel):
    title: str
    status: int
    detail: str = Field(description="the cause and the remedy")
    problems: list[str] = Field(description="the same, one problem an entry")
    causes: list[Cause] = Field(description="one for each problem, for programs to act on")


def problem(status: int, problems: Sequence[str], headers: Mapping[str, str] | None = None) -> Response:
    messages = [errors.Message(text) for text in problems[:MOST_PROBLEMS]]
    shown = _sendable(messages)
    causes = [Cause(code=item.code, values={k: _sendable(v) for k, v in item.values.items()}) for item in messages]
    title = HTTPStatus(status).phrase
    body = Problem(title=title, status=status, detail=" ".join(shown), problems=shown, causes=causes)
    return Response(body.model_dump_json(), status, headers or HEADERS.get(status), MEDIA_TYPE)


def _sendable(value: Any) -> Any:
    if isinstance(value, list):
        return [_sendable(item) for item in value[:MOST_PROBLEMS]]
    return value[:LONGEST_PROBLEM].encode(errors="replace").decode() if isinstance(value, str) else value


def install(app: FastAPI) -> None:
    @app.exception_handler(errors.LoamlightError)
    async def refused(_: Request, error: errors.LoamlightError) -> Response:
        return problem(error.status, error.problems)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(422, errors.explained(error.errors()[:MOST_PROBLEMS]))

    @app.exception_handler(HTTPException)
    async def framework(_: Request, error: HTTPException) -> Response:
        return problem(422 if error.status_code == 400 else error.status_code, [error.detail], error.headers)

    @app.exception_handler(MemoryError)
    async def memory(_: Request, error: MemoryError) -> Response:
        traceback.clear_frames(error.__traceback__)  # they hold what took the memory
        structlog.get_logger().warning("out of memory")
        return problem(503, ["The service ran out of memory; try again shortly, or send the data in smaller parts."])

    @app.exception_handler(OSError)
    async def disk(_: Request, error: OSError) -> Response:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise error
        return problem(507, ["The server's disk is full, so nothing was stored; free some space and try again."])
