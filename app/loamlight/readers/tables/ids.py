"""Which column of a table holds the sample ids."""

import re
from itertools import chain

from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.schemas.names import quoted

SAMPLED_CELLS = 1_000
MOST_ID_COLUMNS = 10  # each is compared with all other columns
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
    filled = [column for column in named if not all(map(is_missing, frame.column(column)))]
    return next(iter(filled or named), None)


def guessed_id_column(frame: Frame) -> int | None:
    """One headed like an id that fits the rows, or else text without repeats, or else numbers that are no count."""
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
    id_like = [
        column
        for column, header in enumerate(frame.headers)
        if says(headers.ANY_ID, header) and not headers.is_literal(header) and not any(map(is_missing, columns[column]))
    ]
    samples = (column for column in id_like[:MOST_ID_COLUMNS] if _names_samples(frame, column))
    found = next(chain(samples, texts, (column for column in id_like if column in whole), numbers), None)
    if found is not None:
        header = quoted(frame.headers[found]) if frame.headers[found] else "without a header"
        frame.notes.append(f"Sample ids were taken from the column {header}; `id_column` names another.")
    return found


def _names_samples(frame: Frame, column: int) -> bool:
    """Rows with the same id are one sample unless their depths or results differ, as they do within a site."""
    ids = frame.column(column)
    samples = len(set(ids))
    layers = [other for other, header in enumerate(frame.headers) if says(headers.LAYER, header)]
    results = [other for other, header in enumerate(frame.headers) if headers.is_plainly_property(header)]
    if any(len(set(zip(ids, frame.column(other), strict=True))) > samples for other in layers + results):
        return False
    shown_by_results = samples < len(ids) and any(len(set(frame.column(other))) > 1 for other in results)
    return shown_by_results or says(headers.LIKELY_SAMPLE_ID, frame.headers[column])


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
