"""From a request's body to a Reading. Spectra and reference values come as JSON or as files in a form."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from loamlight.api import json_limits
from loamlight.api.payloads import Payload
from loamlight.errors import InputError, explained
from loamlight.lab.predictions import control_soils
from loamlight.lab.uploads import mappings
from loamlight.readers import JsonSpectrum, Reading, ReadOptions, limits, read_files, read_json
from loamlight.schemas.base import Body
from loamlight.schemas.mappings import TablePreview
from loamlight.schemas.names import SampleId, ShortText, printable
from loamlight.schemas.readings import Quantity, Reference
from loamlight.spectra import Spectra
from loamlight.store.database import Store

F = TypeVar("F", bound=Body)

# The models of each route's two kinds of body, for the OpenAPI document.
DESCRIBED: set[type[BaseModel]] = {ReadOptions}


class JsonSpectra(Body):
    spectra: list[JsonSpectrum] = Field(min_length=1, max_length=limits.SCANS, fail_fast=True)
    quantity: Quantity | None = None

    def reading(self, known: Spectra | None) -> Reading:
        return read_json(self.spectra, ReadOptions(quantity=self.quantity), known)


class JsonReference(Body):
    model_config = ConfigDict(
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"sample_id": "S1", "property": "soc", "value": 11.2, "unit": "g/kg"}]},
    )

    sample_id: SampleId
    property: ShortText
    value: float
    unit: ShortText | None = None
    method: ShortText | None = None

    def reference(self) -> Reference:
        label = " ".join(printable(self.property).split())
        return Reference(self.sample_id, label.lower(), self.value, self.unit, self.method, label=label)


class JsonReferences(Body):
    references: list[JsonReference] = Field(min_length=1, max_length=limits.ROWS, fail_fast=True)

    def reading(self) -> Reading:
        return Reading(references=[item.reference() for item in self.references])


def receive(
    store: Store,
    payload: Payload,
    fields: type[F],
    body: type[JsonSpectra | JsonReferences],
    *,
    spectra_only: bool = False,
    known: Spectra | None = None,
    previews: list[TablePreview] | None = None,
) -> tuple[Reading, F]:
    """Read a request's scans or values, and its fields.

    `fields` are the route's own. `body` is its JSON form, and inherits them. The rest is as for `read_files`.
    """
    if payload.json is not None:
        if not payload.json.lstrip().startswith(b"{"):
            raise InputError("Send a JSON object, or files in a multipart form as with curl -F files=@NAME.")
        (json_limits.SPECTRA if issubclass(body, JsonSpectra) else json_limits.REFERENCES).enforce(payload.json)
        with _explaining():
            parsed: Any = body.model_validate_json(payload.json)
        return parsed.reading(known) if isinstance(parsed, JsonSpectra) else parsed.reading(), parsed
    given, options = form_fields(payload, fields)
    reading = read_sent(store, payload, options, spectra_only=spectra_only, known=known, previews=previews)
    if issubclass(body, JsonSpectra) and not reading.scans:
        raise InputError(
            "No spectra were found: a table needs wavelengths as headers, such as 350, 351 and so on."
            " Send a table of reference values alone to the data set's references."
        )
    return reading, given


def read_sent(
    store: Store,
    payload: Payload,
    options: ReadOptions,
    *,
    spectra_only: bool = False,
    known: Spectra | None = None,
    previews: list[TablePreview] | None = None,
) -> Reading:
    """Read a form's files with the lab's mappings and control soils, which are fetched only if a table needs them."""

    @cache
    def controls() -> set[str]:
        with store.read() as db:
            return control_soils.marked(db)

    return read_files(
        payload.files,
        options,
        spectra_only=spectra_only,
        known=known,
        recall=partial(mappings.remembered, store),
        is_control=lambda sample_id: control_soils.control_of(sample_id, controls()) is not None,
        previews=previews,
    )


def form_fields(payload: Payload, fields: type[F]) -> tuple[F, ReadOptions]:
    """A form's fields: the route's own, and the reader's."""
    if not payload.files:
        raise InputError("Send files in a multipart form, as with curl -F files=@NAME.")
    of_reader = {name: text for name, text in payload.fields.items() if name in ReadOptions.model_fields}
    with _explaining():
        given = fields.model_validate({name: text for name, text in payload.fields.items() if name not in of_reader})
        return given, ReadOptions.model_validate(of_reader)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)
        raise InputError(*explained(faults[: limits.PROBLEMS])) from None


def described(fields: type[Body] | None = None, body: type[Body] | None = None) -> dict[str, Any]:
    """The OpenAPI description of a body that `receive` reads; with no arguments, of files alone."""
    files = {"type": "array", "items": {"type": "string", "format": "binary"}, "minItems": 1}
    form: dict[str, Any] = {"type": "object", "required": ["files"], "properties": {"files": files}}
    content = {"multipart/form-data": {"schema": form}}
    if fields:
        for model in (ReadOptions, fields):
            form["properties"] |= model.model_json_schema(ref_template="#/components/schemas/{model}")["properties"]
    if body:
        DESCRIBED.add(body)
        content["application/json"] = {"schema": {"$ref": f"#/components/schemas/{body.__name__}"}}
    return {"requestBody": {"required": True, "content": content}}
