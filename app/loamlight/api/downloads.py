"""Replies that are files. Users' text stays text, in a cell and in a file's name."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
from urllib.parse import quote

import xlsxwriter
from fastapi import Response
from fastapi.responses import HTMLResponse, StreamingResponse

from loamlight.documents.rendering import page_headers
from loamlight.readers import as_text

CSV = "text/csv; charset=utf-8"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
BYTES = "application/octet-stream"

Row = Mapping[str, Any]


def offered(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI description of a reply that can be a file."""
    return {200: {"content": {media_type.partition(";")[0]: {} for media_type in media_types}}}


def download(name: str, content: bytes | Iterator[bytes], media_type: str = BYTES, **headers: str) -> Response:
    headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type=media_type)
    first = next(content, b"")  # so that a refusal comes before the reply starts
    return StreamingResponse(chain([first], content), headers=headers, media_type=media_type)


def printable_page(name: str, html: str) -> Response:
    headers = page_headers("style-src 'unsafe-inline'; img-src data:")
    return HTMLResponse(html, headers=headers | {"Content-Disposition": f"inline; filename*=UTF-8''{quote(name)}.html"})


def csv_download(name: str, rows: Iterable[Row], columns: Sequence[str] = (), *, for_excel: bool = True) -> Response:
    """Nested values spread over columns such as `metrics.validation.rmse`."""
    flat = [dict(_cells(row)) for row in rows]
    columns = columns or list(dict.fromkeys(column for row in flat for column in row))
    # A block that is null in some rows would otherwise add an empty column of its own.
    blocks = [column for column in columns if any(other.startswith(f"{column}.") for other in columns)]
    columns = [column for column in columns if column not in blocks or any(row.get(column) is not None for row in flat)]
    text = io.StringIO()
    table: list[Sequence[Any]] = [columns, *([row.get(column) for column in columns] for row in flat)]
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in line] for line in table)
    # Excel needs a byte order mark to read UTF-8, but other programs take it for part of the first header.
    marked = for_excel and not text.getvalue().isascii()
    return download(f"{name}.csv", text.getvalue().encode("utf-8-sig" if marked else "utf-8"), CSV)


def sheet_to_fill(name: str, sample_ids: Iterable[str], columns: Sequence[str]) -> Response:
    return csv_download(f"{name}-work-list", [{"sample_id": own} for own in sample_ids], ["sample_id", *columns])


def xlsx_download(name: str, rows: Iterable[Row], columns: Sequence[str]) -> Response:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))  # never a formula or a link
        sheet.freeze_panes(1, 1)
        sheet.write_row(0, 0, columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, [row[column] for column in columns])
    return download(f"{name}.xlsx", content.getvalue(), XLSX)


def _cells(row: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if isinstance(value, list) else value
