"""A log line, an id and Prometheus figures for every request."""

import re
import time
from uuid import uuid4

import structlog
from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loamlight.api.problems import problem
from loamlight.errors import LoamlightError

SECONDS = Histogram("loamlight_request_seconds", "Time to answer a request", ["route", "status"])
USABLE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.log = app, structlog.get_logger()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        request_id, started, status = given if USABLE_ID.fullmatch(given) else uuid4().hex, time.perf_counter(), 0

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                stamps = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message.get("headers", ()), *stamps]
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                await self.app(scope, receive, stamped)
            except ClientDisconnect:
                status = 499
            except Exception as error:
                if status and isinstance(cause := error.__cause__ or error, LoamlightError):
                    self.log.warning("download cut", cause=str(cause))
                    return  # the server breaks the connection, since the reply is unfinished
                self.log.exception("request crashed")
                if status:  # too late to answer; break the connection, so that a download is seen to be cut
                    raise
                crash = problem(500, [f"An unexpected error; the log has it under {request_id}."])
                await crash(scope, receive, stamped)
            seconds = time.perf_counter() - started
            route = f"{scope['method']} {scope['route'].path}" if "route" in scope and status != 405 else "other"
            SECONDS.labels(route, status).observe(seconds)
            # Never the query or the headers, where a key or a sign-in link could be.
            ms = round(seconds * 1e3, 1)
            self.log.info("request", method=scope["method"], path=scope["path"], status=status, ms=ms)
