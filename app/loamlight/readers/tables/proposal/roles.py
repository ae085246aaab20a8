"""Proposing a role for each column that a mapping leaves open."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from loamlight.errors import listed
from loamlight.readers.tables import headers, mapping
from loamlight.readers.tables.cells import are_row_numbers, is_below_unstated_limit, is_missing, is_text, result_in
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.proposal import ids
from loamlight.schemas.mappings import ColumnRole, MappedColumn
from loamlight.schemas.names import quoted

AXES = (("x", "y"), ("e", "n"), ("east", "north"))
DEPTH_ENDS = (("top", "bottom"), ("top", "bot"), ("top", "base"), ("upper", "lower"), ("from", "to"), ("dept", "depb"))
MOST_PAIRED = 20  # headers with one of those words
SERIAL_DAYS = range(32_874, 54_789)  # 1990 to 2049, as a spreadsheet counts
CAMPAIGN_DAYS = 1_100
_MIDNIGHT = re.compile(r"[ T](0?0:00(:00)?|12:00(:00)? AM)(\.0+)?Z?$")  # as databases write a bare date
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


def propose(frame: Frame) -> None:
    """Give each free column the role of the first rule below that fits it."""
    options, id_column = frame.state.options, mapping.id_column(frame.keys, frame.state)
    has_stated_id = bool(frame.having("id", "id_part"))
    frame.propose([] if id_column is None or has_stated_id else [id_column], "id")
    if (names := frame.saying(headers.PROPERTY)) and (values := frame.saying(headers.VALUE)):  # one result to a row
        frame.propose(values, "property")
        frame.propose(names[:1], "property_name")
    _drop_summaries(frame)
    if not frame.is_export:  # which spells out every role
        frame.propose([] if frame.having("depth") else _depths(frame), "depth")
        dates = frame.saying(headers.SAMPLING_DATE)  # with a time of day, they are those of the scans
        frame.propose([column for column in dates if ":" not in _MIDNIGHT.sub("", frame.rows[0].cells[column])], "date")
    if not has_stated_id:
        ids.propose(frame)
    if frame.bands.indices or frame.is_export:
        frame.propose([column for column in frame.free() if _describes_scans(frame, column)], "scan")
    elif options.replicates == "table":
        frame.propose(frame.saying(headers.FILE)[:1], "scan")
    frame.propose([column for column, header in frame.free().items() if not header], "ignored")
    frame.propose([] if frame.is_export else _coordinates(frame.free()), "metadata")

    is_long, sample_ids = frame.having("property_name"), [frame.column(column) for column in frame.having("id")]
    left = set(range(len(frame.headers))) - frame.mapping.keys()
    for column in left:
        holds_results = not is_long and _holds_results(frame, column) and frame.column(column) not in sample_ids
        frame.propose([column], "property" if holds_results else "metadata")
    frame.mapping |= {column: about for column, about in _companions(frame) if column in left}
    for column in frame.having("property"):
        about, heading = frame.mapping[column], headers.property_in(frame.headers[column] or frame.keys[column])
        is_remembered = about not in (options.columns or {}).values()  # and so outranked by a row of units
        unit = (None if is_remembered and column in frame.units else about.unit) or heading.unit
        described = {"name": about.name or heading.label, "unit": unit or frame.units.get(column)}
        frame.mapping[column] = about.model_copy(update=described)


def _drop_summaries(frame: Frame) -> None:
    """Totals and means after the samples."""
    id_columns, dropped = (frame.having("id") or ids.named_columns(frame))[:1], []
    while len(frame.rows) > 1:
        row = frame.rows[-1]
        label = next(filter(None, [*(row.cells[column] for column in id_columns), *row.cells]), "")
        # An export may have a sample called Total, but states the quantity of each of its own scans.
        is_exported = frame.is_export and (not row.scanned or row.cells[frame.headers.index("quantity")])
        if is_exported or not says(headers.SUMMARY, label):
            break
        frame.rows.pop()
        frame.values = frame.values[:-1] if row.scanned else frame.values
        dropped.append(f"{quoted(label)} in {frame.place(row)}")
    if dropped:
        frame.notes.append(f"Skipped as a summary of the samples: {listed(reversed(dropped))}.")


def _depths(frame: Frame) -> list[int]:
    """A pair such as `hzn_top` and `hzn_bot`, or else columns headed as depths, or else as a horizon."""
    plain = {
        column: headers.words(header)
        for column, header in frame.free().items()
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


def _holds_results(frame: Frame, column: int) -> bool:
    header, about = frame.headers[column], headers.property_in(frame.headers[column])
    if headers.is_literal(header):
        return header.lower().startswith(headers.AS_VALUE)
    if frame.is_export and headers.UNIT_OF + header in frame.headers:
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


def _companions(frame: Frame) -> Iterator[tuple[int, MappedColumn]]:
    """Columns of units and methods: named for their property, repeated after each one, or beside the only one."""
    properties = {headers.property_in(frame.headers[c]).name: c for c in frame.having("property")}
    names = [headers.column_name(header) for header in frame.headers]
    uses, kinds = Counter(names), dict[ColumnRole, re.Pattern[str]](unit=headers.UNIT, method=headers.METHOD)
    for column, name in enumerate(names):
        for kind, pattern in kinds.items():
            named = re.fullmatch(rf"{kind}:(.+)|(.+)[_ ]{kind}", name)
            if named and (owner := properties.get(named[1] or named[2])) is not None:
                yield column, MappedColumn(role=kind, of=frame.keys[owner])
            elif says(pattern, name) and (len(properties) == 1 or (properties and uses[name] > 1)):
                yield column, MappedColumn(role=kind)
