"""Which columns of a table name its samples, and the ids that they make."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from natsort import natsorted, ns

from loamlight.errors import InputError, Message, listed
from loamlight.readers.problems import Problems
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import from_text, is_missing, is_text, plain
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.schemas.mappings import ColumnRole
from loamlight.schemas.names import clean_id, printable, quoted

Roles = Mapping[int, ColumnRole]  # by column

MOST_COMPARED = 10  # columns of one kind
HALF_EMPTY = 1 / 3  # a share of empty ids that is no slip


def named_columns(frame: Frame) -> list[int]:
    """Those with a usual header for sample ids, best first."""
    words = ["" if headers.is_literal(header) else headers.words(header) for header in frame.headers]
    named = [column for pattern in headers.SAMPLE_IDS for column, text in enumerate(words) if pattern.fullmatch(text)]
    named = list(dict.fromkeys(named))[:MOST_COMPARED]
    return [column for column in named if not all(map(is_missing, frame.column(column)))] or named


def id_roles(frame: Frame, roles: Roles, id_column: int | None) -> dict[int, ColumnRole]:
    """The id's columns, unless `roles` has them. An id that mostly stands for several samples gains further parts."""
    if _having(roles, "id", "id_part"):
        return {}
    parts = [id_column] if id_column is not None else _named(frame, roles) or _guessed(frame, roles)
    mixed = _mixed(frame, roles, parts)
    shares = [len(rows) / len(frame.rows) for rows in mixed.values()]
    if len(parts) > 1 or (mixed and (max(shares) >= 0.5 or says(headers.PLACE, frame.headers[parts[0]]))):
        return {column: "id_part" for column in chain(parts, mixed) if roles.get(column) != "depth"}
    return dict.fromkeys(parts, "id")


def sample_ids(frame: Frame, roles: Roles, name: str, problems: Problems) -> list[str]:
    """Each row's id. Rows with neither an id nor data are dropped, and spectra without ids are called after `name`."""
    parts = _having(roles, "id", "id_part")
    if not parts:
        frame.notes.append("No column holds sample ids, so spectra are named by file and row; see `id_column`.")
        return [printable(f"{name} {frame.place(row)}") for row in frame.rows]
    depths = _having(roles, "depth") if _having(roles, "id_part") else []
    _ask_about_mixed_ids(frame, roles, parts + depths, problems)
    if depths or parts[1:] or not headers.names_samples(frame.headers[parts[0]]):
        used = " and ".join(quoted(frame.keys[column]) for column in parts + depths)
        frame.notes.append(f"Sample ids were taken from {used}; `columns` or `id_column` can say otherwise.")
    if empty := {row.number: frame.place(row) for row in frame.rows if not row.cells[parts[0]] and not row.has_data}:
        frame.notes.append(f"Skipped for having neither an id nor a value: {listed(empty.values())}.")
        frame.rows = [row for row in frame.rows if row.number not in empty]

    ids, span_of = [], cache(_span)
    for row in frame.rows:
        span = span_of(*(row.cells[column] for column in depths))
        try:
            sample = clean_id(" ".join(from_text(row.cells[column]) for column in parts if row.cells[column]))
            ids.append(clean_id(f"{sample} {span}") if span else sample)
        except InputError as error:
            problems.add(frame.unreadable(f"{frame.place(row)}: {error}", row, parts[0]))
            ids.append(frame.place(row))
    return ids


def _having(roles: Roles, *wanted: ColumnRole) -> list[int]:
    return sorted(column for column, role in roles.items() if role in wanted)


def _named(frame: Frame, roles: Roles) -> list[int]:
    """The best-named column. A lesser one takes its place only if it is sound where the best is not."""
    named = [column for column in named_columns(frame) if column not in roles]
    if not named:
        return []
    is_gappy = _empty_share(frame, named[0]) >= HALF_EMPTY
    if is_gappy or (named[1:] and _mixed(frame, roles, named[:1])):
        others = named[1:] + (_saying(frame, roles, headers.ANY_ID) if is_gappy else [])
        sound = (column for column in others if not _empty_share(frame, column) and not _mixed(frame, roles, [column]))
        return [next(sound, named[0])]
    return named[:1]


def _guessed(frame: Frame, roles: Roles) -> list[int]:
    """A column headed like an id, or text without repeats, or a profile with its depths, or else row numbers."""
    rows, depths = frame.distinct_rows, _having(roles, "depth")

    def tells_apart(*columns: int) -> bool:
        return len({tuple(row.cells[column] for column in columns) for row in rows}) == len(rows)

    def candidates() -> Iterator[list[int]]:
        id_like = [column for column in _saying(frame, roles, headers.ANY_ID) if not _empty_share(frame, column)]
        yield from ([column] for column in id_like if _names_samples(frame, roles, column))
        unique = [
            column
            for column, header in enumerate(frame.headers)
            if column not in roles and not _is_other(header) and tells_apart(column) and not _empty_share(frame, column)
        ]
        yield from ([column] for column in unique if is_text(frame.column(column)))
        yield from ([column] for column in id_like if column in unique)
        places = [column for column in _saying(frame, roles, headers.PLACE) if not _empty_share(frame, column)]
        profiles = [column for column in places if says(headers.PROFILE, frame.headers[column])]
        for parts in (
            [*([column] for column in profiles + id_like + places), places] if depths and places + id_like else ()
        ):
            if parts and (parts[0] in profiles or tells_apart(*parts, *depths, *_having(roles, "property_name"))):
                yield parts + depths
        for column in unique:
            header, cells = frame.headers[column], [row.cells[column] for row in rows]
            is_count = cells in ([str(start + number) for number in range(len(cells))] for start in (0, 1))
            numbers_results = len(header) > 1 and not frame.positions.size and is_count and cells[3:]
            if numbers_results or (says(headers.ROW_NUMBER, header) and (header or not is_count)):
                yield [column]
        yield from ([column] for column in depths if tells_apart(column) and is_text(frame.column(column)))

    return next(candidates(), [])


def _saying(frame: Frame, roles: Roles, pattern: re.Pattern[str]) -> list[int]:
    found = [column for column, header in enumerate(frame.headers) if column not in roles and says(pattern, header)]
    return [column for column in found if not headers.is_literal(frame.headers[column])][:MOST_COMPARED]


def _empty_share(frame: Frame, column: int) -> float:
    if not any(map(is_missing, frame.column(column))):
        return 0
    return sum(is_missing(row.cells[column]) for row in frame.distinct_rows) / len(frame.distinct_rows)


def _is_other(header: str) -> bool:
    scan_column = headers.column_name(header) in headers.SCAN_COLUMNS[1:]
    return scan_column or says(headers.REMARK, header) or says(headers.COMMON_PROPERTY, header.partition("(")[0])


def _names_samples(frame: Frame, roles: Roles, column: int) -> bool:
    """Rows with the same id are one sample unless their depths or results differ, as they do within a site."""
    results = [other for other, header in enumerate(frame.headers) if headers.is_plainly_property(header)]
    if any(_differing(frame, [column], _having(roles, "depth") + results)):
        return False
    repeats = len(set(frame.column(column))) < len(frame.rows)
    shown_by_results = repeats and any(len(set(frame.column(other))) > 1 for other in results)
    return shown_by_results or says(headers.LIKELY_SAMPLE_ID, frame.headers[column])


def _mixed(frame: Frame, roles: Roles, parts: Sequence[int]) -> dict[int, list[int]]:
    """The depths, dates and places in which rows with one id differ, each with those rows."""
    telling = _having(roles, "depth", "date") + _saying(frame, roles, headers.PLACE) if parts else []
    return dict(_differing(frame, [*parts, *_having(roles, "property_name")], [c for c in telling if c not in parts]))


def _differing(frame: Frame, parts: Sequence[int], others: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    keys = list(zip(*map(frame.column, parts), strict=True)) if others else []
    counts = Counter(keys)
    repeated = [row for row, key in enumerate(keys) if counts[key] > 1 and key[0]]
    for column in others:
        entries = defaultdict(set)
        for row in repeated:
            if not is_missing(cell := frame.rows[row].cells[column]):
                entries[keys[row]].add(_depth(cell).casefold())
        if rows := [row for row in repeated if len(entries[keys[row]]) > 1]:
            yield column, rows


def _ask_about_mixed_ids(frame: Frame, roles: Roles, parts: list[int], problems: Problems) -> None:
    for column, rows in _mixed(frame, {c: role for c, role in roles.items() if role != "metadata"}, parts).items():
        if column not in frame.stated:
            names = listed(dict.fromkeys(quoted(frame.rows[row].cells[parts[0]]) for row in rows), 3)
            problem = (
                f"The rows of {names} differ in {quoted(frame.keys[column])}, and one id at two depths, dates or places"
                " is two samples. Correct the id, or say in `columns` that the column is part of the id or, if the rows"
                " are replicates, that it is only metadata; `id_column` can also name other ids."
            )
            problems.add(Message(problem, "in_doubt", field="columns"))


def _span(*depths: str) -> str:
    return "-".join(natsorted(map(_depth, filter(None, depths)), alg=ns.FLOAT))


def _depth(cell: str) -> str:
    """One spelling of `0 - 15 cm` and `0,0-15,0`, so that a lab sheet's ids are those of the scans."""
    text = re.sub(r"(?<=\d) ?(cm)? ?(-|\u2013|to) ?(?=\d)", "-", plain(from_text(cell))).removesuffix("cm").strip()
    number = r"\d+([.,]\d+)?(e[-+]?\d+)?"
    if not re.fullmatch(rf"-?{number}(--?{number})?", text, re.IGNORECASE):
        return text
    return re.sub(number, lambda found: f"{float(found[0].replace(',', '.')):.12g}", text, flags=re.IGNORECASE)
