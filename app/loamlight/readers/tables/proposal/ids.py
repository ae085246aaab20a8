"""Which columns of a table name its samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import as_depth, is_missing, is_text
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says

MOST_COMPARED = 10  # columns of one kind
HALF_EMPTY = 1 / 3  # a share of empty ids that is no slip


def propose(frame: Frame) -> None:
    """An id that mostly stands for several samples gains the parts that tell them apart."""
    parts = frame.having("id") or _named(frame) or next(_candidates(frame), [])
    mixed = mixing(frame, parts)
    is_usual = any(2 * len(rows) >= len(frame.rows) for rows in mixed.values())
    if len(parts) > 1 or is_usual or (mixed and says(headers.PLACE, frame.headers[parts[0]])):
        frame.propose({*parts, *mixed}.difference(frame.having("depth")), "id_part")
    else:
        frame.propose(parts, "id")


def named_columns(frame: Frame) -> list[int]:
    """The free ones with a usual header for sample ids, best first."""
    words = {column: headers.words(header) for column, header in frame.free().items()}
    named = [column for pattern in headers.SAMPLE_IDS for column, text in words.items() if pattern.fullmatch(text)]
    named = list(dict.fromkeys(named))[:MOST_COMPARED]
    return [column for column in named if not all(map(is_missing, frame.column(column)))] or named


def mixing(frame: Frame, parts: Sequence[int]) -> dict[int, list[int]]:
    """The depths, dates and places in which rows with one id differ, each with those rows. Control soils recur."""
    places = [c for c, text in enumerate(frame.headers) if c not in frame.stated and says(headers.PLACE, text)]
    telling = [column for column in frame.having("depth", "date") + places[:MOST_COMPARED] if column not in parts]
    differing = _differing(frame, [*parts, *frame.having("property_name")], telling if parts else [])
    is_control = frame.state.is_control
    found = {at: [row for row in rows if not is_control(frame.rows[row].cells[parts[0]])] for at, rows in differing}
    return {column: rows for column, rows in found.items() if rows}


def empty_share(frame: Frame, column: int) -> float:
    if not any(map(is_missing, frame.column(column))):
        return 0
    return sum(is_missing(row.cells[column]) for row in frame.distinct_rows) / len(frame.distinct_rows)


def _named(frame: Frame) -> list[int]:
    """The best-named column. A lesser one takes its place only if it is sound where the best is not."""
    named = named_columns(frame)
    is_gappy = named and empty_share(frame, named[0]) >= HALF_EMPTY
    if is_gappy or (named[1:] and mixing(frame, named[:1])):
        for column in named[1:] + (frame.saying(headers.ANY_ID)[:MOST_COMPARED] if is_gappy else []):
            if not empty_share(frame, column) and not mixing(frame, [column]):
                return [column]
    return named[:1]


def _candidates(frame: Frame) -> Iterator[list[int]]:
    """A column headed like an id, or text without repeats, or a profile with its depths, or else row numbers."""
    rows, depths = frame.distinct_rows, frame.having("depth")
    full = [column for column in frame.free() if not empty_share(frame, column)]

    def tell_apart(*columns: int) -> bool:
        return len({tuple(row.cells[column] for column in columns) for row in rows}) == len(rows)

    id_like = [column for column in frame.saying(headers.ANY_ID) if column in full][:MOST_COMPARED]
    places = [column for column in frame.saying(headers.PLACE) if column in full][:MOST_COMPARED]
    profiles = [column for column in frame.saying(headers.PROFILE) if empty_share(frame, column) < 1]
    yield from ([column] for column in id_like if _names_samples(frame, column))
    unique = [column for column in full if not _describes(frame.headers[column], bool(depths)) and tell_apart(column)]
    yield from ([column] for column in unique if is_text(frame.column(column)))
    yield from ([column] for column in id_like if column in unique)
    for parts in [*([column] for column in profiles + id_like + places), places] if depths else ():
        if parts and (parts[0] in profiles or tell_apart(*parts, *depths, *frame.having("property_name"))):
            yield parts + depths
    for column in unique:
        header, cells = frame.headers[column], [row.cells[column] for row in rows]
        is_count = cells in ([str(start + number) for number in range(len(cells))] for start in (0, 1))
        numbers_results = len(header) > 1 and not frame.bands.indices and is_count and cells[3:]
        if numbers_results or (says(headers.ROW_NUMBER, header) and (header or not is_count)):
            yield [column]
    yield from ([column] for column in depths if tell_apart(column) and is_text(frame.column(column)))


def _describes(header: str, has_depths: bool) -> bool:
    """Whether a column is about the samples, and so differs in every row only by chance."""
    if headers.column_name(header) in headers.SCAN_COLUMNS[1:] or (has_depths and says(headers.OF_LAYER, header)):
        return True
    return says(headers.REMARK, header) or says(headers.COMMON_PROPERTY, header.partition("(")[0])


def _names_samples(frame: Frame, column: int) -> bool:
    """Rows with the same id are one sample unless their depths or results differ, as they do within a site."""
    results = [other for other, header in enumerate(frame.headers) if headers.is_plainly_property(header)]
    if any(_differing(frame, [column], frame.having("depth") + results)):
        return False
    repeats = len(set(frame.column(column))) < len(frame.rows)
    shown_by_results = repeats and any(len(set(frame.column(other))) > 1 for other in results)
    return shown_by_results or says(headers.LIKELY_SAMPLE_ID, frame.headers[column])


def _differing(frame: Frame, parts: Sequence[int], others: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    keys = list(zip(*map(frame.column, parts), strict=True)) if others else []
    counts = Counter(keys)
    repeated = [row for row, key in enumerate(keys) if counts[key] > 1 and key[0]]
    for column in others:
        entries = defaultdict(set)
        for row in repeated:
            if not is_missing(cell := frame.rows[row].cells[column]):
                entries[keys[row]].add(as_depth(cell).casefold())
        if rows := [row for row in repeated if len(entries[keys[row]]) > 1]:
            yield column, rows
