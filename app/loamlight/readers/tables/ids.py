"""Which column of a table holds the sample ids."""

import re

from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.schemas.names import quoted

SAMPLED_CELLS = 1_000
_NEARLY_A_NUMBER = re.compile(r"[(~≈] ?\d+[.,]?\d*\)?|\d+([.,]\d+)? ?(-|\*+|(±|\+/?-).*)|\d+[.,]\d+ ?[a-z]{1,2}")


def named_id_column(frame: Frame, state: ReadState) -> int | None:
    """By the upload's field, or by a usual header. The tables of one upload need not all have the field's column."""
    words = ["" if headers.is_literal(header) else headers.words(header) for header in frame.headers]
    if wanted := state.options.id_column:
        exact = [column for column, header in enumerate(frame.headers) if header.lower() == wanted.lower()]
        alike = [column for column, text in enumerate(words) if text and text == headers.words(wanted)]
        if exact or alike:
            state.id_column_found = True
            return (exact or alike)[0]
    named = [column for pattern in headers.SAMPLE_IDS for column, text in enumerate(words) if pattern.fullmatch(text)]
    return min(named, key=lambda column: not any(frame.column(column)), default=None)


def guessed_id_column(frame: Frame) -> int | None:
    """The first column of text without repeats, or else one of row numbers that are not just a count."""
    columns = {column: frame.column(column) for column in range(len(frame.headers))}
    whole = [
        column
        for column, cells in columns.items()
        if len(set(cells)) == len(cells) and not any(map(is_missing, cells)) and not _is_other(frame.headers[column])
    ]
    texts = (column for column in whole if is_text(columns[column]))
    numbers = (
        column
        for column in whole
        if says(headers.ROW_NUMBER, frame.headers[column]) and (frame.headers[column] or not _counts(columns[column]))
    )
    found = next(texts, next(numbers, None))
    if found is not None:
        header = quoted(frame.headers[found]) if frame.headers[found] else "without a header"
        frame.notes.append(f"Sample ids were taken from the column {header}; `id_column` names another.")
    return found


def is_text(cells: list[str]) -> bool:
    """A few slips do not make a column of numbers text, and codes such as 007 are not numbers."""
    filled = [cell for cell in cells if not is_missing(cell)][:SAMPLED_CELLS]
    if all(map(str.isdigit, filled)):
        return any(cell[:-1].startswith("0") for cell in filled)
    return 2 * sum(is_number(cell) or bool(_NEARLY_A_NUMBER.fullmatch(cell)) for cell in filled) < len(filled)


def _is_other(header: str) -> bool:
    scan_column = headers.column_name(header) in headers.SCAN_COLUMNS[1:]
    return scan_column or says(headers.REMARK, header) or says(headers.COMMON_PROPERTY, header.partition("(")[0])


def _counts(cells: list[str]) -> bool:
    return all(map(is_number, cells)) and any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))
