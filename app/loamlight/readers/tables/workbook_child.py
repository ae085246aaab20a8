"""Run as a script: a workbook on standard input becomes JSON of tab-separated sheets on standard output.

It imports nothing from Loamlight, so that it starts quickly.
"""

import csv
import io
import json
import re
import sys
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

TOO_LARGE = 9  # the exit status
_EITHER_WAY = re.compile(r"\W*[1-9]\d{0,2}\.\d{3}\D*")  # as text, 1.234 may be a thousand and more


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")  # every number is a float, the id 12 too
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.value if isinstance(cell, CellError) else str(cell)


def main(*, sheet: str | None, memory: int, cells: int, characters: int) -> None:
    if sys.platform == "linux":
        import resource

        for kind, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CORE, 0)):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))

    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = {}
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
        if (cells := cells - (grid.end[0] + 1) * (grid.end[1] + 1)) < 0:
            raise MemoryError
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t")
        typed_points = False
        for row in grid.iter_rows(preserve_errors=True):
            typed_points = typed_points or any(isinstance(cell, str) and _EITHER_WAY.fullmatch(cell) for cell in row)
            if (characters := characters - writer.writerow(map(_text, row))) < 0:
                raise MemoryError
        sheets[about.name] = text.getvalue(), not typed_points
    json.dump({"names": book.sheet_names, "sheets": sheets}, sys.stdout)


if __name__ == "__main__":
    try:
        main(**json.loads(sys.argv[1]))
    except MemoryError:
        sys.exit(TOO_LARGE)
