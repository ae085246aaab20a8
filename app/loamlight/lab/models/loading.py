"""Stored versions, opened. One that cannot be is the service's fault and never the caller's."""

from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from loamlight.calibration import file
from loamlight.calibration.model import Calibration
from loamlight.errors import InputError, UnavailableError
from loamlight.schemas.assessment import STORED
from loamlight.schemas.version_records import Summary
from loamlight.spectra.region import region_in_text
from loamlight.store.model_files import ModelFiles
from loamlight.upgrades import steps_from

LOADED_MODELS = 32


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    column = record["validation"].get("group_by")
    recipe = [step | {"mode": "shift"} if step["step"] == "splice" else step for step in record["recipe"]]
    if adjustment := record.get("adjustment"):
        record = record | {"adjustment": adjustment | {"samples": len(adjustment["sample_ids"])}}
    region, wavenumber_range = region_in_text(record["wavelength_range"])
    return record | {
        "recipe": recipe,
        "region": region,
        "wavenumber_range": wavenumber_range,
        "grouping": {"by": column, "groups": None, "chosen": "given"} if column else None,
    }


# Format 2 stored a note as its sentence alone. These are the openings of the warnings that every key may read.
_CODES_OF_FORMAT_2 = {
    "This model is hardly better than the mean": "weak_model",
    "No groups were kept apart": "same_sites",
    "No metadata column or id prefix groups": "no_groups_found",
    "The errors differ by": "too_few_groups",
    "The version before was validated by": "groups_lost",
}


def _from_format_2(record: dict[str, Any]) -> dict[str, Any]:
    def coded(text: object) -> dict[str, Any]:
        codes = (code for opening, code in _CODES_OF_FORMAT_2.items() if str(text).startswith(opening))
        return {"text": text, "code": next(codes, None)}

    if last := record.get("adjustment"):  # it remembered no earlier one
        record = record | {"adjustments": [last | {"applied_to": record["derived_from"]}]}
    return record | {"notes": [coded(text) for text in record["notes"]]} if "notes" in record else record


# Step i turns a record of format i + 1 into the next. A new field needs a default or a step.
RECORD_UPGRADES = (_from_format_1, _from_format_2)
RECORD_FORMAT = len(RECORD_UPGRADES) + 1


@lru_cache(LOADED_MODELS)
def loaded(files: ModelFiles, sha256: str) -> tuple[Calibration, Summary]:
    try:
        calibration, record = file.from_bytes(files.read(sha256))
        return calibration, Summary.model_validate(current(record))
    except (InputError, ValidationError, LookupError) as error:
        raise UnavailableError(
            f"The model file {files.path(sha256).name} cannot be served; promote another version. {error}"
        ) from error


def as_stored(record: Summary, shape: type[Summary]) -> dict[str, Any]:
    return {**record.model_dump(mode="json", include=set(shape.model_fields), context=STORED), "format": RECORD_FORMAT}


def current(stored: dict[str, Any]) -> dict[str, Any]:
    """A record or summary that any release stored, as this one would have."""
    for step in steps_from(stored.get("format", 1), RECORD_UPGRADES, "The model's record"):
        stored = step(stored)
    return stored
