"""What a key that may only predict does not see of a model: its samples' ids and reference values."""

from typing import TypeVar

from pydantic import BaseModel

from loamlight.errors import Message
from loamlight.lab.access.keys import Caller
from loamlight.schemas.version_records import Record, Summary

V = TypeVar("V")


def as_seen_by(caller: Caller, reply: V) -> V:
    """Strip every version in a reply of its samples, unless the caller may see them."""
    if not caller.may("analyst"):
        _strip(reply)
    return reply


def _strip(part: object) -> None:
    if isinstance(part, Summary):
        part.validation = {name: value for name, value in part.validation.items() if name != "sample_ids"}
        for adjustment in part.adjustments:
            adjustment.sample_ids = []
        if isinstance(part, Record):
            part.samples, part.suspect_references, part.excluded, part.corrected_on = [], [], [], []
            part.strays, part.outliers, part.scans, part.where = [], [], {}, {}
            # Only a note with a code is known to name no samples.
            part.notes = [note for note in map(Message, part.notes) if note.code and "sample_ids" not in note.values]
            part.details = {name: value for name, value in part.details.items() if name != "trace"}
    elif isinstance(part, BaseModel | list):
        for inner in dict(part).values() if isinstance(part, BaseModel) else part:
            _strip(inner)
