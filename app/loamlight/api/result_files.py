"""Recorded predictions as files, for programs and for people."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any

from fastapi import Response

from loamlight.api import senaite
from loamlight.api.downloads import csv_stream, marked, xlsx_download
from loamlight.errors import InputError, TooLargeError
from loamlight.lab.predictions import results
from loamlight.lab.predictions.results import ResultFilter
from loamlight.lab.predictions.sheet import Sheet
from loamlight.schemas.names import heading
from loamlight.schemas.orders import OrderResult
from loamlight.schemas.predictions import ExportFormat, SampleResultView
from loamlight.store.database import Store

COLUMNS = (
    *("sample_id", "property", "value", "unit", "lower", "upper", "level", "class", "status", "flags"),
    *("model", "version", "created_at", "batch_id", "scans"),
)
ORDER_COLUMNS = (*COLUMNS, "source")
MOST_COLUMNS = 16_384  # as in Excel
MOST_CELLS = 50_000_000


def export(store: Store, name: str, wanted: ResultFilter, form: ExportFormat) -> Response:
    """The recorded predictions that match, in any format."""
    if form == "wide" and (not (wanted.run_id or wanted.batch_id) or wanted.status):
        raise InputError("The format wide shows all the results of one run; give its `run_id`, and no `status`.")
    ids = results.matching_ids(store, wanted)
    if form.startswith("senaite"):
        return senaite.export(store, name, results.read(store, ids), form)
    metadata = partial(results.metadata_names, store, ids)
    return _file(name, results.read(store, ids), len(ids), COLUMNS, metadata, form)


def of_order(
    store: Store, name: str, found: Sequence[OrderResult], withheld: Collection[str], form: ExportFormat
) -> Response:
    """As `export`, and each result says whether it is an estimate or an analysis. `withheld` samples are left out."""
    if form.startswith("senaite"):
        return senaite.export(store, name, found, form, withheld)
    found = [result for result in found if result.sample_id not in withheld]
    metadata = {column for result in found for column in result.metadata}
    return _file(name, found, len(found), ORDER_COLUMNS, lambda: metadata, form)


def _file(
    name: str,
    found: Iterable[SampleResultView],
    count: int,
    fixed: Sequence[str],
    metadata: Callable[[], set[str]],
    form: ExportFormat,
) -> Response:
    """`count` results. The long formats add their texture, files and `metadata` columns to the `fixed` ones."""
    if form == "csv":
        return csv_stream(name, map(_row, found), fixed)
    if form == "wide":
        return _wide_csv(name, Sheet.of(found))
    columns = (*fixed, "texture_class", "files", "model_sha256")
    titles = _metadata_titles(sorted(metadata()), columns, count)
    rows = (
        _row(result, "python" if form == "xlsx" else "json")
        | {"texture_class": result.texture_class, "files": "; ".join(result.files), "model_sha256": result.model_sha256}
        | {titles[column]: text for column, text in result.metadata.items()}
        for result in found
    )
    header = (*columns, *titles.values())
    return xlsx_download(name, rows, header) if form == "xlsx" else marked(csv_stream(name, rows, header))


def _wide_csv(name: str, table: Sheet) -> Response:
    """A row for each sample: its metadata, and then each property."""
    cells = {sample_id: _wide_cells(table, row) for sample_id, row in table.rows.items()}
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    titles = _metadata_titles(table.details, ["sample_id", *columns], len(cells))
    rows = (
        {titles[column]: text for column, text in first.metadata.items()} | cells[sample_id] | {"sample_id": sample_id}
        for sample_id, (first, *_) in table.rows.items()
    )
    return marked(csv_stream(f"{name}-wide", rows, ["sample_id", *titles.values(), *columns]))


def _row(result: SampleResultView, mode: str = "json") -> dict[str, Any]:
    row = result.model_dump(mode=mode, include={*ORDER_COLUMNS, "class_name"})
    rounded = {name: round(row[name], result.decimals) for name in ("value", "lower", "upper") if row[name] is not None}
    return row | rounded | {"flags": " ".join(result.flags), "scans": " ".join(result.scans)}


def _wide_cells(table: Sheet, of_sample: Sequence[SampleResultView]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for result in of_sample:
        title, row = table.title(result), _row(result)
        cells[heading(title, result.unit)] = row["value"]
        cells |= {f"{title} {part}": row[part] for part in ("lower", "upper", "status", "flags")}
        cells |= {f"{title} {part}": row[part] for part in ("class", "source") if row.get(part)}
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
