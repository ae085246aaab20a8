"""Recorded predictions as files, for programs and for people."""

from collections.abc import Mapping
from typing import Any

from fastapi import Response

from loamlight.api import senaite
from loamlight.api.downloads import CSV, csv_download, csv_stream, download, marked, printable_page, xlsx_download
from loamlight.documents.certificate import certificate
from loamlight.errors import InputError
from loamlight.lab.predictions import results, sheet
from loamlight.lab.predictions.results import ResultFilter
from loamlight.lab.predictions.sheet import Sheet
from loamlight.schemas.names import heading
from loamlight.schemas.predictions import ExportFormat, Result
from loamlight.store.database import Store

COLUMNS = (
    *("sample_id", "property", "value", "unit", "lower", "upper", "level", "class", "status", "flags"),
    *("model", "version", "created_at", "batch_id", "scans"),
)


def export(store: Store, name: str, wanted: ResultFilter, form: ExportFormat, *, one_client: bool = False) -> Response:
    found = results.everything(store, wanted)
    if form == "csv":
        return csv_stream(name, (_row(result, "json") for result in found), COLUMNS)
    if form in ("wide", "certificate"):
        if not (wanted.run_id or wanted.batch_id) or wanted.status:
            raise InputError(f"The format {form} shows all the results of one run; give its `run_id`, and no `status`.")
        return (
            _wide(name, Sheet.of(found)) if form == "wide" else _certificate(store, Sheet.of(found), wanted, one_client)
        )
    with store.read() as db:
        details, keywords = results.detail_names(db, wanted), results.keywords(db)
    if form in ("long", "xlsx"):
        # A metadata column may be named like one of ours.
        titles = {own: f"{own} (metadata)" if own in (*COLUMNS, "texture_class", "files") else own for own in details}
        rows = (_full_row(result, titles, "python" if form == "xlsx" else "json") for result in found)
        columns = (*COLUMNS, "texture_class", "files", *titles.values())
        return xlsx_download(name, rows, columns) if form == "xlsx" else marked(csv_stream(name, rows, columns))
    table, omitted = senaite.table(found, keywords)
    if form == "senaite":
        return download(f"{name}-senaite.csv", table.encode(), CSV, **{"Loamlight-Omitted": str(len(omitted))})
    reasons = [{"sample_id": sample_id, "reason": reason} for sample_id, reason in omitted.items()]
    return csv_download(f"{name}-omitted", reasons, ("sample_id", "reason"))


def _row(result: Result, mode: str) -> dict[str, Any]:
    row = result.model_dump(mode=mode, include={*COLUMNS, "class_name"})
    rounded = {name: round(row[name], result.decimals) for name in ("value", "lower", "upper") if row[name] is not None}
    return row | rounded | {"flags": " ".join(result.flags), "scans": " ".join(result.scans)}


def _full_row(result: Result, titles: Mapping[str, str], mode: str) -> dict[str, Any]:
    details = {title: result.metadata.get(name) for name, title in titles.items()}
    return _row(result, mode) | details | {"texture_class": result.texture_class, "files": "; ".join(result.files)}


def _wide(name: str, table: Sheet) -> Response:
    rows = []
    for sample_id, own in table.rows.items():
        cells: dict[str, Any] = {}
        for result in own:
            title, row = table.title(result), _row(result, "json")
            cells[heading(title, result.unit)] = row["value"]
            cells |= {f"{title} {part}": row[part] for part in ("lower", "upper", "status", "flags")}
            cells |= {f"{title} class": row["class"]} if row["class"] else {}
        if texture := next((result.texture_class for result in own if result.texture_class), None):
            cells["USDA texture class"] = texture
        details = {
            f"{column} (metadata)" if column in cells else column: own[0].metadata.get(column)
            for column in table.details
        }
        rows.append({"sample_id": sample_id} | details | cells)
    return marked(csv_stream(f"{name}-wide", rows, list(dict.fromkeys(column for row in rows for column in row))))


def _certificate(store: Store, table: Sheet, wanted: ResultFilter, one_client: bool) -> Response:
    with store.read() as db:
        table = sheet.for_client(db, table, is_chosen=bool(wanted.metadata), is_one_client=one_client)
        return printable_page(f"certificate-{table.columns[0].run_id}", certificate(table, sheet.summaries(db, table)))
