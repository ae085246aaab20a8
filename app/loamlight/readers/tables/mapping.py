"""What a sender states about a table's columns, now or in a mapping that is remembered for its headers."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

from loamlight.errors import Message
from loamlight.readers.reading import Answer
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.head import head_of
from loamlight.readers.tables.lines import Table
from loamlight.schemas.mappings import MappedColumn, RememberedMapping, TableMapping
from loamlight.schemas.readings import Quantity

SEARCHED_ROWS = 30  # for a remembered header
LISTED_HEADERS = 30
ID_ROLES = ("id", "id_part")
METADATA = MappedColumn(role="metadata")


@lru_cache(maxsize=64)  # a LIMS sends the same header again and again
def signature_of(header: tuple[str, ...]) -> str:
    return hashlib.sha256(ascii([" ".join(text.casefold().split()) for text in header]).encode()).hexdigest()


def header_row(table: Table, state: ReadState) -> int | None:
    """As stated, or else a row whose headers are remembered as having been pointed out."""
    if stated := state.options.header_row_of(table.name):
        return stated
    pointed_out = {signature for signature, found in state.remembered.items() if found.mapping.header_row}
    rows = head_of(table, SEARCHED_ROWS) if pointed_out else []
    return next((row.line.number for row in rows if signature_of(tuple(row.cells)) in pointed_out), None)


def stated_columns(
    keys: Sequence[str], recalled: RememberedMapping | None, state: ReadState
) -> dict[str, MappedColumn]:
    """By the table's own keys. The upload's fields outrank what is remembered, and replace a remembered id whole."""
    options = state.options
    stated = dict.fromkeys(_meant((options.metadata_columns or "").split(","), keys), METADATA)
    given = options.columns or {}
    for key, name in _matches(tuple(given), keys).items():
        stated[key] = given[name]
        state.columns_found.add(name)
    names_id = id_column(keys, state) is not None or any(about.role in ID_ROLES for about in stated.values())
    earlier = recalled.mapping.columns if recalled else {}
    kept = {key: earlier[name] for key, name in _matches(tuple(earlier), keys).items()}
    return {key: about for key, about in kept.items() if not (names_id and about.role in ID_ROLES)} | stated


def id_column(keys: Sequence[str], state: ReadState) -> int | None:
    """The tables of one upload need not all have the column that `id_column` names."""
    found = _meant([state.options.id_column or ""], keys)
    state.id_column_found |= bool(found)
    return keys.index(found[0]) if found else None


def note_use(recalled: RememberedMapping, frame: Frame, state: ReadState) -> None:
    state.mappings_used[recalled.id] = None
    used = f"Mapping {recalled.id}, remembered for these headers, was used; delete it if it no longer fits."
    frame.notes.append(Message(used, "mapping_used", id=recalled.id))


def answer(
    frame: Frame,
    columns: Sequence[MappedColumn],
    stated: Mapping[str, MappedColumn],
    quantity: Quantity | None,
    recalled: RememberedMapping | None,
    state: ReadState,
) -> Answer | None:
    """What to remember if this upload is stored. `quantity` is one that was stated where the values leave it open."""
    options, earlier = state.options, recalled.mapping if recalled else TableMapping()
    fields = {
        "header_row": None if frame.is_turned else options.header_row_of(frame.table.name),
        "sheet": frame.table.sheet if options.sheet else None,
        "quantity": quantity,
        "axis_unit": options.axis_unit if frame.positions.size and not frame.unit else None,
    }
    given: dict[str, object] = {name: value for name, value in fields.items() if value}
    if options.columns is not None:
        # The next table may hold one layer of each profile, and its ids must be made in the same way.
        is_composite = any(about.role == "id_part" for about in columns)
        kept = ("id_part", "depth") if is_composite else ()
        parts = {key: about for key, about in zip(frame.keys, columns, strict=True) if about.role in kept}
        given["columns"] = parts | dict(stated)
    mapping = earlier.model_copy(update=given)
    return Answer(frame.keys[:LISTED_HEADERS], len(frame.positions), mapping) if mapping != earlier else None


def _matches(names: tuple[str, ...], keys: Sequence[str]) -> dict[str, str]:
    """The name that means each key. Letter case counts only between keys that differ in nothing else."""
    if not names:
        return {}
    (exact, loose), present = _spellings(names), set(keys)
    found = {key: key if key in exact else loose.get(key.casefold()) for key in keys}
    return {key: name for key, name in found.items() if name and (name == key or name not in present)}


@lru_cache(maxsize=4)  # every table of an upload is compared with the same names
def _spellings(names: tuple[str, ...]) -> tuple[set[str], dict[str, str]]:
    return set(names), {headers.as_written(name).casefold(): name for name in names}


def _meant(names: Sequence[str], keys: Sequence[str]) -> list[str]:
    """The keys that each name fits most closely, so that `Sb` need not mean `SB (cmol/kg)`."""
    left, found = {name.strip() for name in names} - {""}, []
    for spelled in (str, headers.words, lambda text: headers.words(headers.property_in(text).name)):
        wanted = {name: name if spelled is str else headers.words(name) for name in left}
        if not (spellings := set(wanted.values()) - {""}):
            continue
        fitting = {key: spelled(key) for key in keys if spelled(key) in spellings}
        left -= {name for name, spelling in wanted.items() if spelling in fitting.values()}
        found += list(fitting)
    return found
