"""Which of a table's remaining columns hold reference values, and which metadata."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from loamlight.errors import InputError, listed
from loamlight.readers import limits
from loamlight.readers.options import ReadOptions
from loamlight.readers.tables import bookkeeping, headers
from loamlight.readers.tables.cells import is_below_unstated_limit, is_missing
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import Heading, says
from loamlight.readers.tables.ids import is_text
from loamlight.schemas.names import NAME_CHARACTERS, at_most, quoted


@dataclass(frozen=True)
class ValueColumn:
    """A column of results. What its header does not say about them may stand in other columns."""

    index: int
    property: Heading
    name_column: int | None = None  # in a long table
    unit_column: int | None = None
    method_column: int | None = None


@dataclass(frozen=True)
class Columns:
    values: list[ValueColumn]
    metadata: dict[int, str]


def columns_of(frame: Frame, taken: set[int], options: ReadOptions) -> Columns:
    free = {column: header for column, header in enumerate(frame.headers) if column not in taken and header}
    unnamed = [column for column, header in enumerate(frame.headers) if column not in taken and column and not header]
    if any(any(frame.column(column)) for column in unnamed):
        frame.notes.append("Columns without a header were skipped.")
    values = _long(frame, free) or _wide(frame, free, options)
    _refuse_namesakes(frame, values)

    metadata, uses = {}, Counter[str]()
    for column, header in free.items():
        if name := _metadata_name(header):
            uses[name] += 1
            metadata[column] = at_most(NAME_CHARACTERS, name if uses[name] == 1 else f"{name} ({uses[name]})")
    return Columns(values, metadata)


def _refuse_namesakes(frame: Frame, values: list[ValueColumn]) -> None:
    """Two columns are never duplicate analyses of each other, and so must not be averaged."""
    by_name = defaultdict(list)
    for value in values:
        if not all(map(is_missing, frame.column(value.index))):
            by_name[value.property.name].append(quoted(frame.headers[value.index]))
    problems = [
        f"More than one column would be the property {quoted(name)} ({listed(found)}), since letter case and units do"
        " not tell names apart; rename one, name one in `metadata_columns`, or give duplicate analyses a row each."
        for name, found in by_name.items()
        if len(found) > 1
    ]
    if problems:
        raise InputError(*problems[: limits.PROBLEMS])


def _metadata_name(header: str) -> str:
    return headers.column_name(header).removeprefix(headers.AS_METADATA).strip()


def all_as_metadata(frame: Frame, taken: set[int]) -> dict[int, str]:
    """For predictions, where a model may ask for any column. Of two with one name, the first is kept."""
    columns: dict[str, int] = {}
    for column, header in enumerate(frame.headers):
        name = _metadata_name(header)
        if column not in taken and 0 < len(name) <= NAME_CHARACTERS:
            columns.setdefault(name, column)
    return {column: name for name, column in columns.items()}


def _take(free: dict[int, str], matches: Callable[[str], bool]) -> int | None:
    column = next((column for column, header in free.items() if matches(header)), None)
    if column is not None:
        del free[column]
    return column


def _take_saying(free: dict[int, str], pattern: re.Pattern[str]) -> int | None:
    return _take(free, lambda header: not headers.is_literal(header) and says(pattern, header))


def _long(frame: Frame, free: dict[int, str]) -> list[ValueColumn]:
    """One result to a row, with its property named beside it."""
    plain = {column: header for column, header in free.items() if not headers.is_literal(header)}
    name = _take_saying(plain, headers.PROPERTY)
    value = _take(plain, lambda header: says(headers.VALUE, headers.property_in(header).name))
    if name is None or value is None:
        return []
    del free[name]
    about = headers.property_in(free.pop(value))
    if headers.column_name(frame.headers[value]) in map(headers.column_name, free.values()):
        raise InputError(f"More than one column is headed {quoted(frame.headers[value])}; give each result a row.")
    return [ValueColumn(value, about, name, _take_saying(free, headers.UNIT), _take_saying(free, headers.METHOD))]


def _wide(frame: Frame, free: dict[int, str], options: ReadOptions) -> list[ValueColumn]:
    exported = headers.is_export(frame.headers)
    metadata = _stated_metadata(free, options)
    if not exported:
        metadata |= bookkeeping.coordinates_in({c: h for c, h in free.items() if not headers.is_literal(h)})
    by_name = {headers.column_name(header): column for column, header in free.items()}
    uses = Counter(map(headers.column_name, free.values()))

    def companion(column: int, name: str, kind: str) -> int | None:
        for spelling in (f"{kind}:{name}", f"{name}_{kind}", f"{name} {kind}"):
            if spelling in by_name:
                return by_name[spelling]
        for beside in (column + 1, column + 2):  # as in `SOC, Unit, Method, Clay, Unit, Method`
            header = headers.column_name(free.get(beside, ""))
            if header.removesuffix("s") not in ("unit", "method") or uses[header] < 2:
                break
            if header.startswith(kind):
                return beside
        return None

    values = []
    for column, header in free.items():
        about = headers.property_in(header)
        declared = exported and headers.UNIT_OF + about.name in by_name and not headers.is_literal(header)
        if column not in metadata and (declared or _holds_results(frame, column, about)):
            about = Heading(
                about.label, about.unit or frame.units.get(column), about.method or frame.methods.get(column)
            )
            unit, method = (companion(column, about.name, kind) for kind in ("unit", "method"))
            values.append(ValueColumn(column, about, None, unit, method))
    companions = {column for value in values for column in (value.unit_column, value.method_column)}
    values = [value for value in values if value.index not in companions]
    for column in free.keys() & (companions | {value.index for value in values}):
        del free[column]

    if len(values) == 1:  # so that a column headed just `unit` or `method` can only be about it
        (only,) = values
        unit = _take_saying(free, headers.UNIT) if only.unit_column is None else only.unit_column
        method = _take_saying(free, headers.METHOD) if only.method_column is None else only.method_column
        return [ValueColumn(only.index, only.property, None, unit, method)]
    return values


def _stated_metadata(free: dict[int, str], options: ReadOptions) -> set[int]:
    """Each name in the field means the columns that it fits most closely, so that `Sb` need not mean `SB (cmol/kg)`."""
    found: set[int] = set()
    for name in filter(None, map(str.strip, (options.metadata_columns or "").split(","))):
        words = headers.words(name)
        found.update(
            [column for column, header in free.items() if header == name]
            or [column for column, header in free.items() if headers.words(header) == words]
            or [column for column, header in free.items() if headers.words(headers.property_in(header).name) == words]
        )
    return found


def _holds_results(frame: Frame, column: int, about: Heading) -> bool:
    header = frame.headers[column]
    if headers.is_literal(header):
        return header.lower().startswith(headers.AS_VALUE)
    if is_reserved(about.name):
        return False
    cells = [cell for cell in frame.column(column) if not is_missing(cell) and not is_below_unstated_limit(cell)]
    # A column that is plainly a property does not turn into metadata because its numbers are misspelled.
    plainly = about.unit is not None or says(headers.COMMON_PROPERTY, about.name)
    if not (column in frame.units or headers.is_plainly_property(header)) and (
        bookkeeping.are_row_numbers(header, cells) or bookkeeping.are_dates(header, cells)
    ):
        return False
    return not is_text(cells) or (plainly and any(character.isdigit() for cell in cells[:50] for character in cell))


def is_reserved(name: str) -> bool:
    """Whether a column of that name is something other than a property, whatever it holds."""
    patterns = (
        headers.METADATA,
        headers.ANY_ID,
        headers.ROW_NUMBER,
        headers.FILE,
        headers.UNIT,
        headers.METHOD,
        *headers.SAMPLE_IDS,
    )
    return any(says(pattern, name) for pattern in patterns)
