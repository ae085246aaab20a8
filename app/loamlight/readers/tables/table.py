"""Reading a table, in three steps: read its cells, propose a role for each column, and apply the mapping."""

from contextlib import nullcontext
from dataclasses import replace

from loamlight.errors import InputError, Message, listed
from loamlight.readers import limits
from loamlight.readers.problems import NoTableError, Problems
from loamlight.readers.quantity import Clues
from loamlight.readers.reading import Reading
from loamlight.readers.scans import read_scans
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers, mapping, preview
from loamlight.readers.tables.application import sample_ids, scans
from loamlight.readers.tables.application.metadata import metadata_names, metadata_of
from loamlight.readers.tables.application.results import Results
from loamlight.readers.tables.application.sample_ids import NO_BANDS
from loamlight.readers.tables.bands import bands_in, unit_in
from loamlight.readers.tables.filling import fill
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.proposal import roles, spectra
from loamlight.readers.tables.proposal.layout import Layout, layout_of
from loamlight.readers.tables.rows import Table
from loamlight.readers.tables.turning import turned
from loamlight.schemas.mappings import TableMapping, TablePreview
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import BandUnit, Source

SHOWN_COLUMNS = 200  # up to this many, refused headers are still previewed, so that they can be given roles


def read_table(table: Table, name: str, state: ReadState) -> Reading:
    """`name` is what spectra without ids are called after."""
    table = state.corrected(table)
    shown = preview.opened(table, state)
    layout = layout_of(table, state.id_headers, mapping.header_row(table, state))
    if shown:
        shown.header_row = layout.header_row or None
    is_optional = state.spectra_only and state.options.replicates != "table"
    try:
        reading = _read(table, layout, name, state, shown)
    except InputError as error:  # a lab sheet that came with the scans must not stop their prediction
        is_turned = layout.label_column is not None
        if not is_optional or (layout.affixes is not None if is_turned else bands_in(tuple(layout.header))):
            raise
        return Reading(notes=[f"{NO_BANDS}, so the table was skipped.", str(error.problems[0])])
    if is_optional and not reading.scans:
        notes = [f"{NO_BANDS}, so the table gave only metadata."]
        return replace(reading, sources=[], notes=notes, numbered_by=None)
    return reading


def _read(table: Table, layout: Layout, name: str, state: ReadState, shown: TablePreview | None) -> Reading:
    problems = Problems()
    if layout.label_column is not None:
        table, layout = turned(table, layout, name, state, problems)
    signature = mapping.signature_of(tuple(layout.header))
    recalled = state.remembered.get(signature)
    earlier = recalled.mapping if recalled else TableMapping()
    stated = mapping.stated_columns(headers.keys_of(tuple(layout.header)), earlier, state)
    frame = Frame(table, layout.header, spectra.bands_of(layout, stated), stated, state, problems)
    _read_cells(frame, layout)
    if recalled:
        used = f"Mapping {recalled.id}, remembered for these headers, was used; delete it if it no longer fits."
        frame.notes.append(Message(used, "mapping_used", id=recalled.id))

    spectra.ask_about_mislabelled_bands(frame)
    roles.propose(frame)
    unit = unit_in(frame.bands.affixes) or layout.unit or state.options.axis_unit or earlier.axis_unit
    clues = state.clues._replace(mention=spectra.mention_of(frame, layout, name), remembered=earlier)

    sample_ids.give_ids(frame, name)
    if shown:
        preview.fill(shown, frame)
        shown.mapping = recalled.id if recalled else None
    reading = _apply(frame, unit, clues)
    if shown:
        shown.quantity = reading.sources[0].quantity
    if answer := mapping.answer(frame, stated, reading, earlier):
        reading.answers[signature] = answer
    reading.mappings_used = [recalled.id] if recalled else []
    reading.sheet_was_chosen = bool(table.sheet and earlier.sheet == table.sheet)
    return reading


def _read_cells(frame: Frame, layout: Layout) -> None:
    if not (frame.bands.indices and frame.state.spectra_only):
        with frame.problems.gathering() if len(frame.keys) <= SHOWN_COLUMNS else nullcontext():
            spectra.refuse_numbered_headers(frame)
    most = limits.EXPORTED_COLUMNS if frame.is_export else limits.OTHER_COLUMNS
    limits.enforce(len(frame.keys), most, "columns that are not bands")
    fill(frame, layout.header_row)
    if not frame.rows:
        frame.problems.raise_any()
        raise NoTableError("There are no rows below the header; export the table again.")
    if layout.passed_over:
        frame.notes.append(f"Columns that hold no spectrum were skipped: {listed(map(quoted, layout.passed_over))}.")
    if frame.bands.ignored:
        first = quoted(layout.header[min(frame.bands.ignored)])
        frame.notes.append(f"A second set of bands, from {first}, runs past the near infrared and was skipped.")


def _apply(frame: Frame, unit: BandUnit | None, clues: Clues) -> Reading:
    state, format, has_bands = frame.state, frame.table.format, bool(frame.bands.indices)
    if not has_bands:
        sample_ids.refuse_other_text(frame)
    if frame.is_export:
        state.exported_ids.update(row.sample_id for row in frame.rows)
    lists_replicates = state.options.replicates == "table" and not has_bands and bool(frame.having("scan"))
    if lists_replicates:
        scans.list_replicates(frame)

    reading = Reading(sources=[Source(f"{format} of reference values", 1, None, 0)])
    if len(frame.values):
        scans.refuse_backgrounds(frame)
        with frame.problems.gathering():
            positions, facts, quantity = frame.bands.positions, [*scans.facts_of(frame)], scans.stated_quantity(frame)
            reading = read_scans(
                format, positions, frame.values, facts, state.options, unit=unit, quantity=quantity, clues=clues
            )
    if has_bands and (unscanned := [frame.place(row) for row in frame.rows if not row.scanned]):
        frame.notes.append(f"There is no spectrum in {listed(unscanned)}.")
    if not state.spectra_only:
        reading.references = Results(frame).references(lists_replicates)
    names = metadata_names(frame)
    reading.metadata = metadata_of(frame, names)
    frame.problems.raise_any()

    reading.telling = {names[column] for column in frame.having("depth", "date") if column in names}
    reading.columns, reading.numbered_by = frame.columns, sample_ids.numbered_by(frame)
    reading.notes += frame.notes
    return reading
