"""Recorded predictions in SENAITE's two-dimensional CSV."""

import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from loamlight.errors import InputError
from loamlight.readers import as_text
from loamlight.schemas.predictions import SampleResultView


class _Cell(NamedTuple):
    """All that SENAITE's table needs of a result."""

    text: str = ""
    fault: str | None = None


def table(results: Iterable[SampleResultView], keywords: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Each sample's latest results, and why other samples are not in it. `keywords` are by model.

    Importing submits the results, and turns an empty or negative cell into 0. So a row is whole and sound, or absent.
    """
    models: dict[str, str] = {}
    latest: dict[str, dict[str, _Cell]] = {}
    for result in results:
        if models.setdefault(result.property, result.model) != result.model:
            raise InputError(
                f"Several models estimate {result.property}, and SENAITE takes one value; name one `model`."
            )
        latest.setdefault(result.sample_id, {})[sys.intern(result.property)] = _cell(result)
    header = [keywords[model] for model in models.values()]
    for name, keyword in zip(models, header, strict=True):
        if not keyword or not _fits_a_cell(keyword) or header.count(keyword) > 1:
            raise InputError(f"The property {name!r} has no LIMS keyword of its own; set one in its settings.")

    lines, omitted = [",".join(["", *header, "end"])], {}
    for sample_id, own in latest.items():
        if reason := _reason_to_omit(sample_id, own, list(models)):
            omitted[sample_id] = reason
        else:
            lines.append(",".join([sample_id, *(own[name].text for name in models), ""]))
    return "\n".join([*lines, "end" + "," * (len(models) + 1), ""]), omitted


def _cell(result: SampleResultView) -> _Cell:
    if result.status != "ok" or result.value is None:
        return _Cell(fault=f"{result.status} ({' '.join(result.flags)})")
    if result.value < 0:
        return _Cell(fault="SENAITE would import a negative value as 0")
    return _Cell(f"{result.value:.{result.decimals}f}")


def _fits_a_cell(text: str) -> bool:
    """The format has no quoting."""
    return as_text(text) == text and not set(text) & set(',"') and text != "end"


def _reason_to_omit(sample_id: str, own: dict[str, _Cell], properties: list[str]) -> str | None:
    if not _fits_a_cell(sample_id):
        return "SENAITE's format cannot hold this id"
    for name in properties:
        if name not in own:
            return f"no prediction of {name}"
        if own[name].fault:
            return f"{name}: {own[name].fault}"
    return None
