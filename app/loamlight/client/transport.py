"""Requests, their retries, and refusals as errors."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx
from pydantic import BaseModel
from pydantic_core import to_json, to_jsonable_python
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from loamlight import tls
from loamlight.errors import BY_STATUS, InputError, Message, TooLargeError, UnavailableError
from loamlight.progress import Progress, silent
from loamlight.schemas.addresses import without_secrets
from loamlight.schemas.readings import File

V = TypeVar("V", bound=BaseModel)
Files = Iterable[Path | File]


class Transport:
    """Sends requests and raises refusals as errors. Retries are safe, since each POST has an Idempotency-Key."""

    def __init__(self, url: str, key: str, *, timeout: float = 900) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=timeout, verify=tls.system_trust())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def _get(self, view: type[V], path: str, **query: Any) -> V:
        return view.model_validate_json(self._bytes("GET", path, **query))

    def _patch(self, view: type[V], path: str, fields: Mapping[str, Any]) -> V:
        request = self.http.build_request("PATCH", path, json=to_jsonable_python(fields))
        return view.model_validate_json(self._send(request))

    def _bytes(self, method: str, path: str, **query: Any) -> bytes:
        given = {name: value for name, value in query.items() if value is not None}
        return self._send(self.http.build_request(method, path, params=to_jsonable_python(given, fallback=str)))

    def _post(self, view: type[V], path: str, progress: Progress = silent, key: str | None = None, **content: Any) -> V:
        content["json"] = to_jsonable_python(content.get("json"))  # dates, and any kind of collection
        request = self.http.build_request("POST", path, headers={"Idempotency-Key": key or str(uuid4())}, **content)
        request.stream = _Tracked(request, progress)
        return view.model_validate_json(self._send(request))

    @retry(
        retry=retry_if_exception_type(UnavailableError),
        wait=wait_exponential(multiplier=0.5, exp_base=4),
        stop=stop_after_attempt(3),
        reraise=True,
    )
    def _send(self, request: httpx.Request) -> bytes:
        address = without_secrets(str(self.http.base_url))
        try:
            response = self.http.send(request)
        except httpx.TransportError as error:
            if failure := tls.failure(error):
                raise UnavailableError(f"{address}: {failure}") from error
            raise UnavailableError(f"No Loamlight answers at {address} ({error}); is it running?") from error
        if response.is_success:
            return response.content
        if response.headers.get("content-type") == "application/problem+json":
            passes = response.is_server_error or response.status_code == httpx.codes.REQUEST_TIMEOUT
            usual = UnavailableError if passes else InputError
            refusal = response.json()
            causes = zip(refusal["problems"], refusal["causes"], strict=True)
            problems = (Message(text, cause["code"], **cause["values"]) for text, cause in causes)
            raise BY_STATUS.get(response.status_code, usual)(*problems)
        # Only its size can make a proxy refuse a request for good.
        kind = TooLargeError if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE else UnavailableError
        raise kind(f"{address} answered {response.status_code}, and not as Loamlight does; check the address.")


class _Tracked(httpx.SyncByteStream):
    """A request's body, reporting how much of it has been sent."""

    def __init__(self, request: httpx.Request, progress: Progress) -> None:
        self._body: Any = request.stream
        self._size, self._progress = int(request.headers.get("content-length", 0)) or 1, progress

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for chunk in self._body:
            yield chunk
            sent += len(chunk)
            self._progress(sent / self._size)


def path_of(*parts: str | int) -> str:
    return "/v1/" + "/".join(quote(str(part), safe="") for part in parts)


def form_of(files: Files, fields: Mapping[str, Any]) -> dict[str, Any]:
    read = [file if isinstance(file, File) else File(file.name, file.read_bytes()) for file in files]
    return {
        "files": [("files", (file.name, io.BytesIO(file.content))) for file in read],
        "data": {name: _as_field(value) for name, value in fields.items() if value is not None},
    }


def _as_field(value: Any) -> Any:
    return to_json(value, exclude_none=True).decode() if isinstance(value, dict | list) else value
