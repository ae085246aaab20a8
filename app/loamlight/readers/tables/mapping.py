"""What a sender states about a table's columns, now or in a mapping that is remembered for its headers."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache

from loamlight.readers.quantity import to_remember
from loamlight.readers.reading import Answer, Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.rows import Table
from loamlight.schemas.mappings import MappedColumn, TableMapping

SEARCHED_ROWS = 30  # for a remembered header
LISTED_HEADERS = 30
ID_ROLES = ("id", "id_part")
METADATA = MappedColumn(role="metadata")
Spellings = tuple[Callable[[str], str], ...]  # under which a name may equal a header, the closest first
STRICT: Spellings = (str.strip, headers.column_name)
LOOSE: Spellings = (*STRICT, headers.words, headers.term)


@lru_cache(maxsize=64)  # a LIMS sends the same header again and again
def signature_of(header: tuple[str, ...]) -> str:
    return hashlib.sha256(ascii([" ".join(text.casefold().split()) for text in header]).encode()).hexdigest()


def header_row(table: Table, state: ReadState) -> int | None:
    """As stated, or else a row whose headers are remembered as having been pointed out."""
    if stated := state.options.header_row_of(table.name):
        return stated
    pointed_out = {signature for signature, found in state.remembered.items() if found.mapping.header_row}
    rows = table.head(SEARCHED_ROWS) if pointed_out else []
    return next((row.number for row in rows if signature_of(tuple(row.cells)) in pointed_out), None)


def stated_columns(keys: Sequence[str], earlier: TableMapping, state: ReadState) -> dict[str, MappedColumn]:
    """By the table's own keys. The upload's fields outrank what is remembered, and replace a remembered id whole."""
    stated = dict.fromkeys(_matches(tuple((state.options.metadata_columns or "").split(",")), keys), METADATA)
    given = state.options.columns or {}
    for key, name in _matches(tuple(given), keys, STRICT).items():
        stated[key] = given[name]
        state.columns_found.add(name)
    names_id = id_column(keys, state) is not None or any(about.role in ID_ROLES for about in stated.values())
    kept = {key: earlier.columns[name] for key, name in _matches(tuple(earlier.columns), keys, STRICT).items()}
    return {key: about for key, about in kept.items() if not (names_id and about.role in ID_ROLES)} | stated


def id_column(keys: Sequence[str], state: ReadState) -> int | None:
    """The tables of one upload need not all have the column that `id_column` names."""
    found = _matches((state.options.id_column or "",), keys)
    state.id_column_found |= bool(found)
    return next(map(keys.index, found), None)


def answer(frame: Frame, stated: dict[str, MappedColumn], reading: Reading, earlier: TableMapping) -> Answer | None:
    """What to remember if this upload is stored."""
    options = frame.state.options
    fields = {
        "header_row": None if frame.table.source_rows else options.header_row_of(frame.table.name),
        "sheet": frame.table.sheet if options.sheet else None,
        "axis_unit": options.axis_unit if frame.bands.indices else None,
    }
    given: dict[str, object] = {name: value for name, value in fields.items() if value}
    if options.quantity and options.quantity == reading.sources[0].quantity:
        given |= to_remember(options.quantity, reading.scans, earlier)
    if options.columns is not None:
        # The next table may hold one layer of each profile, and its ids must be made in the same way.
        kept = ("id_part", "depth") if frame.having("id_part") else ("id",) if options.id_column else ()
        given["columns"] = stated | {key: about for key, about in frame.columns.items() if about.role in kept}
    mapping = earlier.model_copy(update=given)
    return Answer(frame.keys[:LISTED_HEADERS], len(frame.bands.indices), mapping) if mapping != earlier else None


def _matches(names: tuple[str, ...], keys: Sequence[str], spellings: Spellings = LOOSE) -> dict[str, str]:
    """The name that means each key. A name takes the keys that it fits best, so `Sb` need not mean `SB (cmol/kg)`."""
    found: dict[str, str] = {}
    for spelled in spellings:
        by_spelling, taken = _by_spelling(names, spelled), set(found.values())
        if len(taken) < len(by_spelling):
            fitting = ((key, by_spelling.get(spelled(key))) for key in keys if key not in found)
            found |= {key: name for key, name in fitting if name and name not in taken}
    return found


@lru_cache(maxsize=16)  # every table of an upload is compared with the same names
def _by_spelling(names: tuple[str, ...], spelled: Callable[[str], str]) -> dict[str, str]:
    return {spelling: name for name in names if (spelling := spelled(name))}
