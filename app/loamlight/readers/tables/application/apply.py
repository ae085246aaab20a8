"""From a frame and its mapping to a reading."""

from loamlight.errors import listed
from loamlight.readers.names import stem
from loamlight.readers.problems import NoTableError, Problems, in_doubt
from loamlight.readers.quantity import Clues
from loamlight.readers.reading import Reading
from loamlight.readers.scans import read_scans
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers, mapping
from loamlight.readers.tables.application import scans
from loamlight.readers.tables.application.metadata import metadata_names, metadata_of
from loamlight.readers.tables.application.results import Results
from loamlight.readers.tables.application.sample_ids import undated_parts
from loamlight.readers.tables.cells import from_text
from loamlight.readers.tables.frame import Frame
from loamlight.schemas.names import printable, quoted
from loamlight.schemas.readings import BandUnit, Source

NO_BANDS = "No header or first column holds wavelengths, such as `350`, `X350` or `350 nm`"


def apply(
    frame: Frame, ids: list[str], unit: BandUnit | None, clues: Clues, state: ReadState, problems: Problems
) -> Reading:
    format, options, has_bands = frame.table.format, state.options, bool(frame.bands.indices)
    id_columns, strictly = frame.having("id", "id_part"), None if state.spectra_only else problems
    if not has_bands:
        _refuse_other_text(frame, id_columns, state, problems)
    state.exported_ids.update(ids if frame.is_export else ())
    lists_replicates = options.replicates == "table" and not has_bands and bool(frame.having("scan"))
    if lists_replicates:
        _list_replicates(frame, ids, state, problems)

    reading = Reading(sources=[Source(f"{format} of reference values", 1, None, 0)])
    if len(frame.values):
        scans.refuse_backgrounds(frame, ids, problems)
        with problems.gathering():
            positions, values, facts = frame.bands.positions, frame.values, scans.facts_of(frame, ids, strictly)
            quantity = scans.stated_quantity(frame)
            reading = read_scans(format, positions, values, facts, options, unit=unit, quantity=quantity, clues=clues)
    if has_bands and (unscanned := [frame.place(row) for row in frame.rows if not row.scanned]):
        frame.notes.append(f"There is no spectrum in {listed(unscanned)}.")
    if not state.spectra_only:
        reading.references = Results(frame, options, problems).references(ids, lists_replicates)
    names = metadata_names(frame, with_results=state.spectra_only)
    reading.metadata = metadata_of(frame, names, ids, strictly)
    problems.raise_any()

    if frame.having("depth") and (parts := undated_parts(frame)):  # training, orders and surveys group by it
        for row, sample_id in zip(frame.rows, ids, strict=True):
            reading.metadata.setdefault(sample_id, {})["profile"] = printable(" ".join(row.cells[c] for c in parts))
    reading.telling = {names[column] for column in frame.having("depth", "date") if column in names}
    if len(id_columns) == 1 and id_columns[0] not in frame.stated and _count_from_one(set(ids)):
        reading.numbered_by = frame.keys[id_columns[0]]
    reading.notes += frame.notes
    return reading


def _refuse_other_text(frame: Frame, id_columns: list[int], state: ReadState, problems: Problems) -> None:
    """A table without bands needs ids, and either results or ids that are named as such."""
    if not id_columns:
        problems.raise_any()
        missing = "no column holds sample ids; head it `sample_id`, or name it in `id_column` or `columns`."
        raise NoTableError(in_doubt(f"{NO_BANDS}, and {missing}"))
    is_named = id_columns[0] in frame.stated or headers.names_samples(frame.headers[id_columns[0]])
    is_named |= mapping.id_column(frame.keys, state) is not None
    if not (is_named or id_columns[1:] or frame.having("property") or state.spectra_only):
        raise NoTableError(f"{NO_BANDS}, and no column holds numbers; send spectra or reference values.")


def _list_replicates(frame: Frame, ids: list[str], state: ReadState, problems: Problems) -> None:
    for cell, row, sample_id in zip(frame.column(frame.having("scan")[0]), frame.rows, ids, strict=True):
        file = stem(printable(from_text(cell)))
        if file and (other := state.sample_of_file.setdefault(file, sample_id)) != sample_id:
            both = f"{quoted(other)} and {quoted(sample_id)}"
            problems.add(f"{frame.place(row)}: {quoted(file)} is listed for both {both}; keep one.")


def _count_from_one(names: set[str]) -> bool:
    return "1" in names and all(name.isdecimal() and len(name) < 8 and int(name) <= 2 * len(names) for name in names)
