"""Reading a table, in three steps: read its cells, propose a role for each column, and apply the mapping."""

from contextlib import nullcontext

from loamlight.errors import InputError, Message, listed
from loamlight.readers import limits
from loamlight.readers.problems import NoTableError, Problems
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers, mapping, preview
from loamlight.readers.tables.application.apply import NO_BANDS, apply
from loamlight.readers.tables.application.sample_ids import sample_ids
from loamlight.readers.tables.bands import bands_in, unit_in
from loamlight.readers.tables.filling import fill
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.proposal import roles, spectra
from loamlight.readers.tables.proposal.layout import Layout, layout_of
from loamlight.readers.tables.rows import Table
from loamlight.readers.tables.turning import turned
from loamlight.schemas.mappings import TableMapping, TablePreview
from loamlight.schemas.names import quoted

SHOWN_STRAYS = 200  # with no more columns than these, the preview still shows them, so that they are given roles


def read_table(table: Table, name: str, state: ReadState) -> Reading:
    """`name` is what spectra without ids are called after."""
    table = state.corrected(table)
    shown = state.show(preview.opened(table)) if state.is_previewing else None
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
        return Reading(metadata=reading.metadata, notes=[f"{NO_BANDS}, so the table gave only metadata."])
    return reading


def _read(table: Table, layout: Layout, name: str, state: ReadState, shown: TablePreview | None) -> Reading:
    problems = Problems()
    if layout.label_column is not None:
        table, layout = turned(table, layout, name, state, problems)
    signature = mapping.signature_of(tuple(layout.header))
    recalled = state.remembered.get(signature)
    earlier = recalled.mapping if recalled else TableMapping()
    stated = mapping.stated_columns(headers.keys_of(tuple(layout.header)), earlier, state)
    frame = Frame(table, layout.header, spectra.bands_of(layout, stated), stated)
    _read_cells(frame, layout, state, problems)
    if recalled:
        state.mappings_used[recalled.id] = None
        used = f"Mapping {recalled.id}, remembered for these headers, was used; delete it if it no longer fits."
        frame.notes.append(Message(used, "mapping_used", id=recalled.id))

    spectra.ask_about_mislabelled_bands(frame, problems)
    roles.propose(frame, mapping.id_column(frame.keys, state), state)
    unit = unit_in(frame.bands.affixes) or layout.unit or state.options.axis_unit or earlier.axis_unit
    clues = state.clues._replace(mention=spectra.mention_of(frame, layout, name), remembered=earlier)

    ids = sample_ids(frame, name, state.is_control, problems)
    if shown:
        preview.fill(shown, frame, ids)
        shown.mapping = recalled.id if recalled else None
        state.show_once(shown, signature)
    reading = apply(frame, ids, unit, clues, state, problems)
    if shown:
        shown.quantity = reading.sources[0].quantity
    if answer := mapping.answer(frame, stated, reading, earlier, state):
        state.answers[signature] = answer
    state.columns |= frame.columns
    reading.sheet_was_chosen = bool(table.sheet and earlier.sheet == table.sheet)
    return reading


def _read_cells(frame: Frame, layout: Layout, state: ReadState, problems: Problems) -> None:
    if not (frame.bands.indices and state.spectra_only):
        with problems.gathering() if len(frame.keys) <= SHOWN_STRAYS else nullcontext():
            spectra.refuse_stray_bands(frame)
    most = limits.EXPORTED_COLUMNS if frame.is_export else limits.OTHER_COLUMNS
    limits.enforce(len(frame.keys), most, "columns that are not bands")
    fill(frame, layout.header_row, state, problems)
    if not frame.rows:
        problems.raise_any()
        raise NoTableError("There are no rows below the header; export the table again.")
    if layout.passed_over:
        frame.notes.append(f"Columns that hold no spectrum were skipped: {listed(map(quoted, layout.passed_over))}.")
    if frame.bands.ignored:
        first = quoted(layout.header[min(frame.bands.ignored)])
        frame.notes.append(f"A second set of bands, from {first}, runs past the near infrared and was skipped.")
