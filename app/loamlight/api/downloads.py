"""Replies that are files. Users' text stays text, in a cell and in a file's name."""

import codecs
import csv
import io
import json
import tempfile
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import xlsxwriter
from fastapi import Response
from fastapi.responses import HTMLResponse, StreamingResponse

from loamlight.atomic import scratch_folder
from loamlight.documents.rendering import page_headers
from loamlight.readers import as_text
from loamlight.store.queries import batches

CSV = "text/csv; charset=utf-8"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
BYTES = "application/octet-stream"
ROWS_AT_ONCE = 1000
DATES = {"default_date_format": 'yyyy-mm-dd hh:mm:ss "UTC"', "remove_timezone": True}
WIDEST_COLUMN = 40  # characters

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


def csv_download(name: str, rows: Iterable[Row], columns: Sequence[str] = ()) -> Response:
    """Send a CSV for people. Nested values spread over columns such as `metrics.validation.rmse`."""
    flat = [dict(_cells(row)) for row in rows]
    columns = columns or list(dict.fromkeys(column for row in flat for column in row))
    # A block that is null in some rows would otherwise add an empty column of its own.
    blocks = [column for column in columns if any(other.startswith(f"{column}.") for other in columns)]
    columns = [column for column in columns if column not in blocks or any(row.get(column) is not None for row in flat)]
    content = b"".join(_csv_blocks(flat, columns))
    # Excel needs a byte order mark to read UTF-8.
    return download(f"{name}.csv", content if content.isascii() else codecs.BOM_UTF8 + content, CSV)


def csv_stream(name: str, rows: Iterable[Row], columns: Sequence[str]) -> Response:
    """Stream a CSV for programs, which would take a byte order mark for part of the first header."""
    return download(f"{name}.csv", _csv_blocks(rows, columns), CSV)


def marked(response: Response) -> Response:
    """A CSV with a byte order mark, without which Excel shows µS/cm as ÂµS/cm. Other replies pass unchanged."""

    async def blocks(rest: AsyncIterable[Any]) -> AsyncIterator[bytes]:
        mark = codecs.BOM_UTF8
        async for block in rest:
            yield mark + block.removeprefix(mark)
            mark = b""

    if response.media_type == CSV and isinstance(response, StreamingResponse):
        response.body_iterator = blocks(response.body_iterator)
    elif response.media_type == CSV:
        response.body = codecs.BOM_UTF8 + bytes(response.body).removeprefix(codecs.BOM_UTF8)
        response.headers["Content-Length"] = str(len(response.body))
    return response


def _csv_blocks(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[bytes]:
    lines: Iterable[Sequence[Any]] = chain([columns], ([row.get(column) for column in columns] for row in rows))
    for block in batches(lines, ROWS_AT_ONCE):
        text = io.StringIO()
        cells = ([as_text(cell) if isinstance(cell, str) else cell for cell in line] for line in block)
        csv.writer(text).writerows(cells)
        yield text.getvalue().encode()


def xlsx_download(name: str, rows: Iterable[Row], columns: Sequence[str]) -> Response:
    return workbook_download(name, {"Sheet1": (rows, columns)})


def workbook_download(name: str, sheets: Mapping[str, tuple[Iterable[Row], Sequence[str]]]) -> Response:
    """Send a workbook of each sheet's rows and columns. Rows wait on disk, and only the packed file is in memory."""
    content = io.BytesIO()
    with (
        scratch_folder(Path(tempfile.gettempdir())) as scratch,
        xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": scratch, **DATES}) as workbook,
    ):
        for title, (rows, columns) in sheets.items():
            sheet = workbook.add_worksheet(title)
            sheet.add_write_handler(str, lambda target, *cell: target.write_string(*cell))  # never a formula or a link
            sheet.freeze_panes(1, 1)
            sheet.write_row(0, 0, columns, workbook.add_format({"bold": True}))
            widths = [len(column) for column in columns]
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 0, cells := [row.get(column) for column in columns])
                if number <= ROWS_AT_ONCE:
                    widths = [max(width, len(str(cell or ""))) for width, cell in zip(widths, cells, strict=True)]
            for place, width in enumerate(widths):
                sheet.set_column(place, place, min(width + 2, WIDEST_COLUMN))
    content.seek(0)
    return download(f"{name}.xlsx", iter(lambda: content.read(2**18), b""), XLSX)


def _cells(row: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if isinstance(value, list) else value
