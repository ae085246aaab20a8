"""A typed client for a running service."""

import io
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx
from pydantic import BaseModel
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from loamlight.errors import BY_STATUS, InputError, LoamlightError, TooLargeError, UnavailableError
from loamlight.progress import Progress, silent
from loamlight.schemas.datasets import DatasetView
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.jobs import UNFINISHED, JobView
from loamlight.schemas.models import ModelView, Trained
from loamlight.schemas.predictions import ExportFormat, Run
from loamlight.schemas.readings import File, Reference
from loamlight.schemas.uploads import UploadReport

V = TypeVar("V", bound=BaseModel)
Files = Iterable[Path | File]

POLL_SECONDS = 0.2


class JobFailedError(LoamlightError):
    """The job failed or was cancelled."""


class Client:
    """A refusal raises the same error as in `loamlight.errors`. Retries are safe: each POST has an Idempotency-Key."""

    def __init__(self, url: str, key: str, *, timeout: float = 900) -> None:
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def create_dataset(self, name: str) -> DatasetView:
        return self._post(DatasetView, "/v1/datasets", json={"name": name})

    def dataset(self, name: str) -> DatasetView:
        return self._get(DatasetView, _path("datasets", name))

    def upload(self, dataset: str, files: Files, *, progress: Progress = silent, **fields: Any) -> UploadReport:
        """Scans, lab sheets or both. `fields` are the upload's, such as `quantity` and `replicates`."""
        # This route takes the same files as `spectra`, and does not insist on a scan among them.
        return self._post(UploadReport, _path("datasets", dataset, "references"), progress, **_form(files, fields))

    def add_references(self, dataset: str, references: Iterable[Reference], **fields: Any) -> UploadReport:
        body = {"references": [vars(item) for item in references], **fields}
        return self._post(UploadReport, _path("datasets", dataset, "references"), json=body)

    def suggest(self, dataset: str, property: str, count: int) -> list[str]:
        body = {"property": property, "count": count}
        return self._post(Suggestions, _path("datasets", dataset, "suggestions"), json=body).sample_ids

    def submit(self, kind: str, dataset: str, **fields: Any) -> JobView:
        return self._post(JobView, "/v1/jobs", json={"kind": kind, "dataset": dataset, **fields})

    def job(self, job_id: str) -> JobView:
        return self._get(JobView, _path("jobs", job_id))

    def cancel(self, job_id: str) -> JobView:
        return self._post(JobView, _path("jobs", job_id, "cancel"))

    def wait(self, job_id: str, *, progress: Progress = silent) -> dict[str, Any]:
        """The job's result, once it has one."""
        while (job := self.job(job_id)).status in UNFINISHED:
            progress(job.progress)
            time.sleep(POLL_SECONDS)
        if job.result is None:
            raise JobFailedError(job.error or "The job was cancelled.")
        progress(1)
        return job.result

    def job_table(self, job_id: str) -> bytes:
        """A finished job's result as CSV."""
        return self._send(self.http.build_request("GET", _path("jobs", job_id), params={"format": "csv"}))

    def train(self, dataset: str, property: str, model: str, *, progress: Progress = silent, **fields: Any) -> Trained:
        job = self.submit("train", dataset, property=property, model=model, **fields)
        return Trained.model_validate(self.wait(job.id, progress=progress))

    def model(self, name: str) -> ModelView:
        return self._get(ModelView, _path("models", name))

    def promote(self, name: str, version: int) -> ModelView:
        return self._post(ModelView, _path("models", name, "versions", str(version), "promote"))

    def predict(
        self,
        models: str | Sequence[str],
        files: Files,
        *,
        level: float = 0.9,
        idempotency_key: str | None = None,
        progress: Progress = silent,
        **fields: Any,
    ) -> Run:
        """One batch for each model."""
        query = {"model": models, "level": level}
        return self._post(Run, "/v1/predictions", progress, idempotency_key, params=query, **_form(files, fields))

    def export(self, run_id: str, format: ExportFormat) -> bytes:
        return self._send(
            self.http.build_request("GET", "/v1/predictions", params={"run_id": run_id, "format": format})
        )

    def omitted(self, run_id: str) -> bytes | None:
        """A CSV of the samples that the `senaite` export leaves out and why, if there are any."""
        table = self.export(run_id, "senaite_omitted")
        return table if len(table.splitlines()) > 1 else None

    def _get(self, view: type[V], path: str) -> V:
        return view.model_validate_json(self._send(self.http.build_request("GET", path)))

    def _post(self, view: type[V], path: str, progress: Progress = silent, key: str | None = None, **content: Any) -> V:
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
        try:
            response = self.http.send(request)
        except httpx.TransportError as error:
            raise UnavailableError(f"No Loamlight answers at {self.http.base_url} ({error}); is it running?") from error
        if response.is_success:
            return response.content
        if response.headers.get("content-type") == "application/problem+json":
            usual = UnavailableError if response.is_server_error else InputError
            raise BY_STATUS.get(response.status_code, usual)(*response.json()["problems"])
        # Only its size can make a proxy refuse a request for good.
        kind = TooLargeError if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE else UnavailableError
        raise kind(f"{request.url} answered {response.status_code}, and not as Loamlight does; check the address.")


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


def _path(*parts: str) -> str:
    return "/v1/" + "/".join(quote(part, safe="") for part in parts)


def _form(files: Files, fields: Mapping[str, Any]) -> dict[str, Any]:
    read = [file if isinstance(file, File) else File(file.name, file.read_bytes()) for file in files]
    return {
        "files": [("files", (file.name, io.BytesIO(file.content))) for file in read],
        "data": {name: value for name, value in fields.items() if value is not None},
    }
