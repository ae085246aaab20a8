"""Recorded predictions as files, for programs and for people."""

from collections.abc import Iterable, Sequence
from typing import Any

from fastapi import Response

from loamlight.api import senaite
from loamlight.api.downloads import CSV, csv_download, csv_stream, download, marked, printable_page, xlsx_download
from loamlight.documents.certificate import certificate
from loamlight.errors import InputError, TooLargeError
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
MOST_COLUMNS = 16_384  # as in Excel
MOST_CELLS = 50_000_000


def export(store: Store, name: str, wanted: ResultFilter, form: ExportFormat, *, one_client: bool = False) -> Response:
    """The recorded predictions that match, in any format."""
    if form in ("wide", "certificate") and (not (wanted.run_id or wanted.batch_id) or wanted.status):
        raise InputError(f"The format {form} shows all the results of one run; give its `run_id`, and no `status`.")
    ids = results.matching_ids(store, wanted)
    found = results.read(store, ids)
    if form == "csv":
        return fixed_csv(name, found)
    if form == "wide":
        return wide_csv(name, Sheet.of(found))
    if form == "certificate":
        return _certificate(store, Sheet.of(found), wanted, one_client)
    if form in ("long", "xlsx"):
        with store.read() as db:
            metadata = results.metadata_names(db, ids)
        return long_table(name, found, len(ids), metadata, workbook=form == "xlsx")
    with store.read() as db:
        keywords = results.keywords(db)
    table, omitted = senaite.table(found, keywords)
    if form == "senaite":
        return download(f"{name}-senaite.csv", table.encode(), CSV, **{"Loamlight-Omitted": str(len(omitted))})
    reasons = [{"sample_id": sample_id, "reason": reason} for sample_id, reason in omitted.items()]
    return csv_download(f"{name}-omitted", reasons, ("sample_id", "reason"))


def fixed_csv(name: str, found: Iterable[Result]) -> Response:
    """A row for each result, in columns that never change."""
    return csv_stream(name, map(_row, found), COLUMNS)


def long_table(name: str, found: Iterable[Result], count: int, metadata: Sequence[str], *, workbook: bool) -> Response:
    """A row for each of `count` results, with their texture, their files and these `metadata` columns."""
    columns = (*COLUMNS, "texture_class", "files")
    titles = _metadata_titles(metadata, columns, count)
    rows = (
        _row(result, "python" if workbook else "json")
        | {"texture_class": result.texture_class, "files": "; ".join(result.files)}
        | {titles[column]: text for column, text in result.metadata.items()}
        for result in found
    )
    header = (*columns, *titles.values())
    return xlsx_download(name, rows, header) if workbook else marked(csv_stream(name, rows, header))


def wide_csv(name: str, table: Sheet) -> Response:
    """A row for each sample: its metadata, and then each property."""
    cells = {sample_id: _wide_cells(table, row) for sample_id, row in table.rows.items()}
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    titles = _metadata_titles(table.details, ["sample_id", *columns], len(cells))
    rows = (
        {titles[column]: text for column, text in first.metadata.items()} | cells[sample_id] | {"sample_id": sample_id}
        for sample_id, (first, *_) in table.rows.items()
    )
    return marked(csv_stream(f"{name}-wide", rows, ["sample_id", *titles.values(), *columns]))


def _row(result: Result, mode: str = "json") -> dict[str, Any]:
    row = result.model_dump(mode=mode, include={*COLUMNS, "class_name"})
    rounded = {name: round(row[name], result.decimals) for name in ("value", "lower", "upper") if row[name] is not None}
    return row | rounded | {"flags": " ".join(result.flags), "scans": " ".join(result.scans)}


def _wide_cells(table: Sheet, of_sample: Sequence[Result]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for result in of_sample:
        title, row = table.title(result), _row(result)
        cells[heading(title, result.unit)] = row["value"]
        cells |= {f"{title} {part}": row[part] for part in ("lower", "upper", "status", "flags")}
        cells |= {f"{title} class": row["class"]} if row["class"] else {}
    if texture := next((result.texture_class for result in of_sample if result.texture_class), None):
        cells["USDA texture class"] = texture
    return cells


def _metadata_titles(metadata: Sequence[str], columns: Sequence[str], rows: int) -> dict[str, str]:
    """Each metadata column's header: its name, marked if one of the table's `columns` has that name too."""
    if (width := len(metadata) + len(columns)) > MOST_COLUMNS or width * rows > MOST_CELLS:
        raise TooLargeError(
            f"With its metadata, this table would have {width:,} columns and {width * rows:,} cells, and a file holds"
            f" {MOST_COLUMNS:,} and {MOST_CELLS:,}; narrow the search, or use the format csv."
        )
    ours = {column.casefold() for column in columns}
    taken, titles = ours | {column.casefold() for column in metadata}, {}
    for column in metadata:
        title = column
        while column.casefold() in ours and title.casefold() in taken:
            title += " (metadata)"
        taken.add(title.casefold())
        titles[column] = title
    return titles


def _certificate(store: Store, table: Sheet, wanted: ResultFilter, one_client: bool) -> Response:
    with store.read() as db:
        table = sheet.for_client(db, table, is_chosen=bool(wanted.metadata), is_one_client=one_client)
        return printable_page(f"certificate-{table.columns[0].run_id}", certificate(table, sheet.summaries(db, table)))
