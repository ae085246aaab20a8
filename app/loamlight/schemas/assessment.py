"""What training found out about a calibration."""

from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, PlainValidator, SerializationInfo, WithJsonSchema

from loamlight.errors import Message
from loamlight.schemas.base import Deferred
from loamlight.schemas.borrowing import Borrowed
from loamlight.schemas.metrics import Gain, Metrics

SampleSet = Literal["calibration", "validation"]
STORED = {"stored": True}  # the context of a dump that is to be read back


class _StoredNote(Deferred):
    text: str
    code: str | None = None
    values: dict[str, Any] = Field({})


def _read_note(note: object) -> Message:
    if isinstance(note, str):
        return Message(note)
    stored = _StoredNote.model_validate(note)
    message = Message(stored.text, stored.code)
    message.values = stored.values
    return message


def _write_note(note: str, info: SerializationInfo) -> Any:
    message = Message(note)
    return {"text": str(note), **vars(message)} if message.code and info.context == STORED else str(note)


# A sentence in a reply. It is stored with its code and values.
Note = Annotated[str, PlainValidator(_read_note), PlainSerializer(_write_note), WithJsonSchema({"type": "string"})]


class SampleResult(Deferred):
    sample_id: str
    set: SampleSet
    reference: float
    estimate: float = Field(description="by a fit that did not see this sample")


class Suspect(Deferred):
    sample_id: str
    reference: float
    estimate: float
    explanation: str


GroupsChosen = Literal["given", "inherited", "measured"]


class Grouping(Deferred):
    """The groups that validation kept whole."""

    by: str = Field(description="a metadata column, or a prefix of the ids")
    groups: int | None = Field(description="how many there were")
    chosen: GroupsChosen = Field(description="by the request, by the version before, or by measurement")


class Confusion(Deferred):
    names: list[str]
    counts: list[list[int]] = Field(description="a row for each true class, and a column for each cross-validated one")


class Training(Deferred):
    """How a calibration was trained, and how well it did."""

    method: str
    recipe: list[dict[str, Any]]
    parameters: dict[str, Any] = Field(description="those in force, whether given or tuned")
    validation: dict[str, Any]
    grouping: Grouping | None = Field(description="the groups that validation kept apart")
    metrics: Metrics = Field(description="from training; an adjusted version's own figures are in `adjustments`")
    gain: Gain | None = Field(description="what the unlabeled samples gained, for a method that learns from them")
    borrowed: Borrowed | None = Field(None, description="what was learned from other data sets")


class Assessment(Training):
    """All that training found out, down to each sample's held-out estimate."""

    unlabeled: int = Field(description="unlabeled samples that the method was given")
    samples: list[SampleResult] = Field(description="each labeled sample's reference value and held-out estimate")
    suspect_references: list[Suspect] = Field(description="reference values that their scans contradict")
    strays: list[str] = Field(description="labeled samples left out as plainly another material or quantity")
    outliers: list[str] = Field([], description="labeled samples left out as ROBPCA outliers")
    importance: dict[str, list[float]] = Field(description="columns with one entry a band, starting with `wavelength`")
    details: dict[str, Any] = Field(description="the method's own: co-training's trace, the wavelengths of slr")
    notes: list[Note]
