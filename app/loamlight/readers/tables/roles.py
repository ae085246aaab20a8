"""Proposing a role for each column that a mapping leaves open."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from loamlight.readers.options import ReadOptions
from loamlight.readers.tables import headers, ids
from loamlight.readers.tables.cells import are_row_numbers, is_below_unstated_limit, is_missing, is_text, result_in
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.schemas.mappings import ColumnRole, MappedColumn

Roles = dict[int, ColumnRole]  # by column

AXES = (("x", "y"), ("e", "n"), ("east", "north"))
DEPTH_ENDS = (("top", "bottom"), ("top", "bot"), ("upper", "lower"), ("from", "to"), ("dept", "depb"))
MOST_PAIRED = 20  # headers with one of those words
SERIAL_DAYS = range(32_874, 54_789)  # 1990 to 2049, as a spreadsheet counts
CAMPAIGN_DAYS = 1_100
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


def proposed(
    frame: Frame, stated: dict[int, MappedColumn], id_column: int | None, options: ReadOptions
) -> list[MappedColumn]:
    """What each column is: as stated, or else by the first rule below that fits it."""
    roles: Roles = {column: about.role for column, about in stated.items()}

    def free() -> dict[int, str]:
        return {
            column: header
            for column, header in enumerate(frame.headers)
            if column not in roles and column != id_column and not headers.is_literal(header)
        }

    def saying(pattern: re.Pattern[str]) -> list[int]:
        return [column for column, header in free().items() if says(pattern, headers.property_in(header).name)]

    is_export = headers.is_export(frame.headers)
    if (names := saying(headers.PROPERTY)) and (values := saying(headers.VALUE)):  # one result to a row
        roles |= dict.fromkeys(values, "property")
        roles[names[0]] = "property_name"
    if not is_export:
        roles |= dict.fromkeys([] if "depth" in roles.values() else _depths(frame, free()), "depth")
        roles |= {column: "date" for column in saying(headers.SAMPLING_DATE) if ":" not in frame.rows[0].cells[column]}
    roles |= ids.id_roles(frame, roles, id_column)
    if frame.positions.size or is_export:
        roles |= {column: "scan" for column in free() if _describes_scans(frame, column)}
    elif options.replicates == "table":
        roles |= dict.fromkeys(saying(headers.FILE)[:1], "scan")
    roles |= {column: "ignored" for column, header in free().items() if not header}
    if not is_export:
        roles |= dict.fromkeys(_coordinates(free()), "metadata")

    is_long, sample_ids = "property_name" in roles.values(), [frame.column(c) for c in roles if roles[c] == "id"]
    settled = set(roles)
    for column in set(range(len(frame.headers))) - settled:
        holds_results = not is_long and _holds_results(frame, column, is_export)
        roles[column] = "property" if holds_results and frame.column(column) not in sample_ids else "metadata"
    columns = {column: MappedColumn(role=role) for column, role in roles.items()}
    columns |= {column: about for column, about in _companions(frame, roles) if column not in settled}
    return [_described(frame, column, stated.get(column, columns[column])) for column in range(len(frame.headers))]


def _described(frame: Frame, column: int, about: MappedColumn) -> MappedColumn:
    """A property gains the name and unit that the table gives it."""
    if about.role != "property":
        return about
    heading = headers.property_in(frame.keys[column] if not frame.headers[column] else frame.headers[column])
    unit = about.unit or heading.unit or frame.units.get(column)
    return about.model_copy(update={"name": about.name or heading.label, "unit": unit})


def _depths(frame: Frame, free: dict[int, str]) -> list[int]:
    """A pair such as `hzn_top` and `hzn_bot`, or else columns headed as depths, or else as a horizon."""
    plain = {
        column: headers.words(header)
        for column, header in free.items()
        if headers.property_in(header).unit in ("cm", "m", "mm") or not headers.is_plainly_property(header)
    }
    for top, bottom in DEPTH_ENDS:
        ends = [column for column, text in plain.items() if top in text or bottom in text][:MOST_PAIRED]
        for upper, lower in permutations(ends, 2):
            if plain[upper].replace(top, bottom) == plain[lower] != plain[upper] and _lies_above(frame, upper, lower):
                return [upper, lower]
    depths = [column for column, text in plain.items() if headers.DEPTH.fullmatch(text)]
    return depths[:2] or [column for column, text in plain.items() if headers.LAYER.fullmatch(text)][:1]


def _lies_above(frame: Frame, upper: int, lower: int) -> bool:
    pairs = [(result_in(row.cells[upper]), result_in(row.cells[lower])) for row in frame.rows[:100]]
    numbers = [[float(re.split("[ ',]", end.digits)[0] or 0) for end in pair if end] for pair in pairs if all(pair)]
    return sum(abs(top) <= abs(bottom) for top, bottom in numbers) > 0.9 * len(numbers)


def _describes_scans(frame: Frame, column: int) -> bool:
    name = headers.column_name(frame.headers[column])
    is_amount = name == "quantity" and not {cell.lower() for cell in frame.column(column)} <= {"", *headers.QUANTITIES}
    return name in headers.SCAN_COLUMNS and not is_amount


def _coordinates(free: dict[int, str]) -> list[int]:
    """Pairs of headers such as `POINT_X` and `POINT_Y`. A lone y is what a model predicts, and a lone N nitrogen."""
    by_words = {tuple(headers.words(header).split()): column for column, header in free.items()}
    return [
        column
        for east, north in AXES
        for words, first in by_words.items()
        if east in words and (second := by_words.get(tuple(north if w == east else w for w in words))) is not None
        for column in (first, second)
    ]


def _holds_results(frame: Frame, column: int, is_export: bool) -> bool:
    header, about = frame.headers[column], headers.property_in(frame.headers[column])
    if headers.is_literal(header):
        return header.lower().startswith(headers.AS_VALUE)
    if is_export and headers.UNIT_OF + header in frame.headers:
        return True
    if headers.is_reserved(about.name):
        return False
    cells = [cell for cell in frame.column(column) if not is_missing(cell) and not is_below_unstated_limit(cell)]
    is_bookkeeping = header.lower() != "y" and (are_row_numbers(header, cells) or _are_dates(header, cells))
    if is_bookkeeping and not (column in frame.units or headers.is_plainly_property(header)):
        return False
    # A column that is plainly a property does not turn into metadata because its numbers are misspelled.
    plainly = about.unit is not None or says(headers.COMMON_PROPERTY, about.name)
    return not is_text(cells) or (plainly and any(character.isdigit() for cell in cells[:50] for character in cell))


def _are_dates(header: str, cells: list[str]) -> bool:
    """Such as 45429 or 20240517. An element's symbol heads a content in ppm, which can be as large."""
    if len(header) <= 2 or not cells:
        return False
    if not all(re.fullmatch(r"\d{5}", cell) and int(cell) in SERIAL_DAYS for cell in cells):
        return all(map(_COMPACT_DATE.fullmatch, cells))
    return len(cells) > 2 and int(max(cells)) - int(min(cells)) <= CAMPAIGN_DAYS


def _companions(frame: Frame, roles: Roles) -> Iterator[tuple[int, MappedColumn]]:
    """Columns of units and methods: named for their property, repeated after each one, or beside the only one."""
    properties = {headers.property_in(frame.headers[c]).name: c for c in sorted(roles) if roles[c] == "property"}
    names = [headers.column_name(header) for header in frame.headers]
    uses, kinds = Counter(names), dict[ColumnRole, re.Pattern[str]](unit=headers.UNIT, method=headers.METHOD)
    for column, name in enumerate(names):
        for kind, pattern in kinds.items():
            named = re.fullmatch(rf"{kind}:(.+)|(.+)[_ ]{kind}", name)
            if named and (owner := properties.get(named[1] or named[2])) is not None:
                yield column, MappedColumn(role=kind, of=frame.keys[owner])
            elif says(pattern, name) and (len(properties) == 1 or (properties and uses[name] > 1)):
                yield column, MappedColumn(role=kind)
