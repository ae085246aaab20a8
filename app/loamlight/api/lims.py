"""Recorded predictions as files for a LIMS."""

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from fastapi import Response

from loamlight.api.downloads import CSV, csv_download, csv_stream, download, xlsx_download
from loamlight.errors import InputError
from loamlight.readers import as_text
from loamlight.schemas.predictions import ExportFormat, Result

COLUMNS = (
    *("sample_id", "property", "value", "unit", "lower", "upper", "level", "class", "status", "flags"),
    *("model", "version", "created_at", "batch_id", "scans"),
)


class _Cell(NamedTuple):
    """All that SENAITE's table needs of a result."""

    text: str = ""
    fault: str | None = None


def export(name: str, results: Iterable[Result], form: ExportFormat) -> Response:
    if form == "csv":
        return csv_stream(name, map(_row, results), COLUMNS)
    if form == "xlsx":
        return xlsx_download(name, map(_row, results), COLUMNS)
    table, omitted = senaite(results)
    if form == "senaite":
        return download(f"{name}-senaite.csv", table.encode(), CSV, **{"Loamlight-Omitted": str(len(omitted))})
    rows = [{"sample_id": sample_id, "reason": reason} for sample_id, reason in omitted.items()]
    return csv_download(f"{name}-omitted", rows, ("sample_id", "reason"))


def _row(result: Result) -> dict[str, Any]:
    row = result.model_dump(mode="json", include={*COLUMNS, "class_name"})
    rounded = {name: round(row[name], result.decimals) for name in ("value", "lower", "upper") if row[name] is not None}
    return row | rounded | {"flags": " ".join(result.flags), "scans": " ".join(result.scans)}


def senaite(results: Iterable[Result]) -> tuple[str, dict[str, str]]:
    """SENAITE's two-dimensional CSV of each sample's latest results, and why other samples are not in it.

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
    if unfit := [name for name in models if not _fits_a_cell(name)]:
        raise InputError(f"The property {unfit[0]!r} cannot be a SENAITE keyword; export as csv.")

    lines, omitted = [",".join(["", *models, "end"])], {}
    for sample_id, own in latest.items():
        if reason := _reason_to_omit(sample_id, own, list(models)):
            omitted[sample_id] = reason
        else:
            lines.append(",".join([sample_id, *(own[name].text for name in models), ""]))
    return "\n".join([*lines, "end" + "," * (len(models) + 1), ""]), omitted


def _cell(result: Result) -> _Cell:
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
