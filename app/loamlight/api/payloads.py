"""Request bodies, read within stated limits."""

import hashlib
import json
from dataclasses import dataclass, field

import anyio
from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartParser
from starlette.types import Message

from loamlight.api.admission import Turn
from loamlight.errors import InputError, TooLargeError
from loamlight.readers import limits
from loamlight.schemas.names import printable
from loamlight.schemas.readings import File

MIB = 2**20
JSON_SPECTRA_BYTES = 128 * MIB  # parsed, JSON takes several times its size
OTHER_BODY_BYTES = 16 * MIB
MOST_FIELDS = 100
LONGEST_FILE_NAME = 500
# A sender that stalls or trickles would keep its turn from the others.
PATIENCE_SECONDS = 60.0
SLOWEST_BYTES_A_SECOND = 2**14

MultiPartParser.spool_max_size = 64 * MIB  # files are read whole anyway, so only the largest need wait on disk


@dataclass(frozen=True)
class Payload:
    """A body sent as JSON, or as a form of fields and files."""

    json: bytes | None = None
    fields: dict[str, str] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)

    def digest(self) -> str:
        """Hash the content alone, since a multipart boundary differs on every retry."""
        files = [(file.name, hashlib.sha256(file.content).hexdigest()) for file in self.files]
        form = json.dumps([self.fields, files], sort_keys=True).encode()
        return hashlib.sha256(form + (self.json or b"")).hexdigest()


def is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


def limited(request: Request, most: int, turn: Turn | None = None) -> Request:
    """Wrap a request, so that its body is read in its turn and refused past `most` bytes, whatever it declares."""
    too_large = f"This request's body may hold at most {most // MIB} MiB; send the data in smaller parts."
    length = request.headers.get("content-length", "")
    declared, received, patience = int(length) if length.isdecimal() else 0, 0, PATIENCE_SECONDS
    if declared > most:
        raise TooLargeError(too_large)

    async def receive() -> Message:
        nonlocal received, patience
        if turn:
            await turn.wait(max(declared, received))
        started = anyio.current_time()
        try:
            with anyio.fail_after(patience):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, "The body stopped arriving, or came too slowly; send it again.") from None
        size = len(message.get("body", b""))
        received += size
        patience = min(PATIENCE_SECONDS, patience - (anyio.current_time() - started) + size / SLOWEST_BYTES_A_SECOND)
        if received > most:
            raise TooLargeError(too_large)
        return message

    return Request(request.scope, receive)


async def payload_of(request: Request) -> Payload:
    if not hasattr(request.state, "payload"):
        request.state.payload = await _form(request) if is_form(request) else Payload(json=await request.body())
    payload: Payload = request.state.payload
    return payload


async def _form(request: Request) -> Payload:
    payload = Payload()
    async with request.form(max_files=limits.FILES, max_fields=MOST_FIELDS) as form:
        for name, part in form.multi_items():
            if not isinstance(part, UploadFile):
                if part.strip():  # a browser sends untouched fields as empty ones
                    payload.fields[name] = part
            elif name != "files":
                raise InputError(f"A file came in the field {name!r}; send each one in a field named `files`.")
            elif part.filename or part.size:
                payload.files.append(File(printable(part.filename or "upload")[-LONGEST_FILE_NAME:], await part.read()))
    if not payload.files:
        raise InputError(
            "The form holds no file; attach each one in a field named `files`, as with curl -F files=@NAME."
        )
    return payload
