"""Run as a script: a workbook on standard input becomes JSON of tab-separated sheets on standard output.

It imports nothing from Loamlight, so that it starts quickly.
"""

import csv
import io
import json
import posixpath
import re
import sys
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from decimal import Decimal
from functools import reduce
from xml.etree.ElementTree import fromstring, iterparse

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

TOO_LARGE, UNKNOWN_PERCENTAGES = 9, 10  # exit statuses
_EITHER_WAY = re.compile(r"\W*[1-9]\d{0,2}\.\d{3}\D*")  # as text, 1.234 may be a thousand and more
_XLSB_PERCENT = re.compile(rb"\x2f\x10[^\xff]\x00[\x09\x0a]\x00|0\x00%\x00")  # a cell's format, or a format's code
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"

Percentages = Iterator[tuple[str, int, int]]  # a sheet, a row, and a bit for each of its cells in percent format


def _text(cell: object, in_percent: bool) -> str:
    if isinstance(cell, float):  # every number is one, the id 12 too
        return f"{Decimal(repr(cell)).scaleb(2):f}%" if in_percent else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.value if isinstance(cell, CellError) else " ".join(str(cell).splitlines())  # a row stays one line


def _percentages(content: bytes) -> Percentages:
    """The cells that show 13% and hold 0.13. Calamine gives no number formats."""
    if not content.startswith(b"PK"):
        return _in_xls(content)
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = archive.namelist()
    if "xl/styles.bin" in parts and _XLSB_PERCENT.search(archive.read("xl/styles.bin")):
        sys.exit(UNKNOWN_PERCENTAGES)
    return _in_xlsx(archive) if "xl/styles.xml" in parts else _in_ods(archive) if "content.xml" in parts else iter(())


def _scales(code: str) -> bool:
    """Whether a number format multiplies by 100. A per cent sign that is quoted or escaped is only shown."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", code)


def _in_xlsx(archive: zipfile.ZipFile) -> Percentages:
    """openpyxl is not used: it is many times slower, and refuses styles that Excel itself accepts."""
    styles = fromstring(archive.read("xl/styles.xml"))
    codes = {"9": "0%", "10": "0.00%"}
    codes |= {code.attrib["numFmtId"]: code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/*")}
    formats = [codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*")]
    if not (scaling := {str(index) for index, code in enumerate(formats) if _scales(code)}):
        return
    links = {link.get("Id"): link.attrib["Target"] for link in fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        target = next(links[link] for name, link in sheet.items() if name.endswith("}id"))
        number = 0
        for _, row in iterparse(archive.open(posixpath.join("/xl", target).lstrip("/"))):
            if row.tag.endswith("}row"):
                number, column, bits = int(row.get("r", number + 1)), 0, 0
                for cell in row:
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters, 0) or column + 1
                    bits |= (cell.get("s", "0") in scaling) << column - 1
                yield sheet.attrib["name"], number - 1, bits
                row.clear()


def _in_ods(archive: zipfile.ZipFile) -> Percentages:
    content, sheet, number = archive.read("content.xml"), "", 0
    for event, element in iterparse(io.BytesIO(content), ("start", "end")) if b'"percentage"' in content else ():
        if (event, element.tag) == ("start", ODS_TABLE + "table"):
            sheet, number = element.attrib[ODS_TABLE + "name"], 0
        elif (event, element.tag) == ("end", ODS_TABLE + "table-row"):
            column, bits, rows = 0, 0, int(element.get(ODS_TABLE + "number-rows-repeated", 1))
            for cell in element:
                columns = int(cell.get(ODS_TABLE + "number-columns-repeated", 1))
                bits |= (2**columns - 1) << column if cell.get(ODS_TYPE) == "percentage" else 0
                column += columns
            yield from ((sheet, row, bits) for row in range(number, number + rows if bits else 0))
            number += rows
            element.clear()


def _in_xls(content: bytes) -> Percentages:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=sys.stderr)
    scaling = {style.xf_index for style in book.xf_list if _scales(book.format_map[style.format_key].format_str or "")}
    for sheet in book.sheets() if scaling else ():
        for row in range(sheet.nrows):
            yield sheet.name, row, sum((cell.xf_index in scaling) << at for at, cell in enumerate(sheet.row(row)))


def main(*, sheet: str | None, memory: int, cells: int, characters: int) -> None:
    if sys.platform == "linux":
        import resource

        for kind, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CORE, 0)):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))

    content = sys.stdin.buffer.read()
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    percentages = {(name, row): bits for name, row, bits in _percentages(content) if bits}
    sheets, spanned = {}, 0
    for about in book.sheets_metadata:
        wanted = about.name.strip().lower() == sheet.lower() if sheet else about.visible == SheetVisibleEnum.Visible
        if not wanted or about.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            grid = book.get_sheet_by_name(about.name, load_merged_cells=False)
        except CalamineError as error:  # damage has subclasses; a sheet past calamine's limit has none
            raise (MemoryError if type(error) is CalamineError else error) from None
        if grid.end is None:
            continue
        if (spanned := spanned + (grid.end[0] + 1) * (grid.end[1] + 1)) > cells:
            raise MemoryError
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t")
        typed_points = False
        rows: Iterator[Sequence[object]] = grid.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows):
            bits = percentages.get((about.name, number), 0) >> grid.end[1] + 1 - len(row)  # empty columns may lead
            texts = [_text(cell, bool(bits >> column & 1)) for column, cell in enumerate(row)]
            typed_points = typed_points or any(isinstance(cell, str) and _EITHER_WAY.fullmatch(cell) for cell in row)
            if (characters := characters - writer.writerow(texts)) < 0:
                raise MemoryError
        sheets[about.name] = text.getvalue(), not typed_points
    json.dump({"names": book.sheet_names, "sheets": sheets, "cells": spanned}, sys.stdout)


if __name__ == "__main__":
    try:
        main(**json.loads(sys.argv[1]))
    except MemoryError:
        sys.exit(TOO_LARGE)
