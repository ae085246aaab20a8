"""Reading a table, in three steps: read its cells, give each column a role, and apply the roles."""

from collections.abc import Sequence

from loamlight.errors import InputError, Message, listed
from loamlight.readers.names import stem
from loamlight.readers.problems import NoTableError, Problems
from loamlight.readers.quantity import is_evident, mention_in
from loamlight.readers.reading import Reading
from loamlight.readers.scans import read_scans
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers, ids, in_columns, in_rows, labels, mapping, preview, roles
from loamlight.readers.tables.cells import from_text
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.layout import Layout, layout_of
from loamlight.readers.tables.lines import Table
from loamlight.readers.tables.results import Results, metadata_of
from loamlight.schemas.mappings import MappedColumn, TableMapping, TablePreview
from loamlight.schemas.names import printable, quoted
from loamlight.schemas.readings import Source

NO_BANDS = "No header or first column holds wavelengths, such as `350`, `X350` or `350 nm`"


def read_table(table: Table, name: str, state: ReadState) -> Reading:
    """`name` is what spectra without ids are called after."""
    table = state.corrected(table)
    shown = state.show(preview.opened(table)) if state.is_previewing else None
    layout = layout_of(table, state.id_headers, mapping.header_row(table, state))
    if shown:
        shown.header_row = layout.header_line or None
    try:
        reading = _read(table, layout, name, state, shown)
    except InputError as error:  # a lab sheet that came with the scans must not stop their prediction
        if not state.spectra_only or state.options.replicates == "table" or layout.has_bands:
            raise
        return Reading(notes=[f"{NO_BANDS}, so the table was skipped.", str(error.problems[0])])
    if state.spectra_only and not reading.scans and state.options.replicates != "table":
        return Reading(metadata=reading.metadata, notes=[f"{NO_BANDS}, so the table gave only metadata."])
    return reading


def _read(table: Table, layout: Layout, name: str, state: ReadState, shown: TablePreview | None) -> Reading:
    problems = Problems()
    if layout.shape == "results in columns":
        table = in_columns.transposed(table, layout, state)
        layout = layout_of(table, state.id_headers)
    if layout.shape == "spectra in columns":  # its headers are sample ids, which differ in every file
        frame = in_columns.frame_of(table, layout, name, state, problems)
        signature = mapping.signature_of((*frame.keys, *map(str, frame.positions.tolist())))
        stated = mapping.stated_columns(frame.keys, state.remembered.get(signature), state)
    else:
        signature = mapping.signature_of(tuple(layout.header))
        stated = mapping.stated_columns(headers.keys_of(tuple(layout.header)), state.remembered.get(signature), state)
        frame = in_rows.frame_of(table, layout, stated, state, problems)
    if recalled := state.remembered.get(signature):
        mapping.note_use(recalled, frame, state)
    # A file's name may hold "abs" for any reason, so only the whole word counts there.
    frame.mention = (
        frame.mention or mention_in(layout.title) or mention_in(name if "absorbance" in name.lower() else "")
    )

    columns = _columns(frame, stated, state, problems)
    sample_ids = ids.sample_ids(frame, {c: about.role for c, about in enumerate(columns)}, name, problems)
    if shown:
        preview.fill(shown, frame, columns, sample_ids)
        shown.mapping = recalled.id if recalled else None
        state.show_once(shown, signature)
    reading = _applied(frame, columns, sample_ids, recalled.mapping if recalled else TableMapping(), state, problems)

    quantity = reading.sources[0].quantity
    if shown:
        shown.quantity = quantity
    is_needed = quantity and quantity == state.options.quantity and not is_evident(quantity, reading.scans)
    if answer := mapping.answer(frame, columns, stated, quantity if is_needed else None, recalled, state):
        state.answers[signature] = answer
    state.columns |= zip(frame.keys, columns, strict=True)
    reading.sheet_was_chosen = bool(recalled and table.sheet and recalled.mapping.sheet == table.sheet)
    return reading


def _columns(frame: Frame, stated: dict[str, MappedColumn], state: ReadState, problems: Problems) -> list[MappedColumn]:
    by_column = {column: stated[key] for column, key in enumerate(frame.keys) if key in stated}
    for column in by_column.keys() & frame.units.keys():
        if by_column[column] not in (state.options.columns or {}).values():  # the file outranks what is remembered
            by_column[column] = by_column[column].model_copy(update={"unit": None})
    frame.stated = {column for column, about in by_column.items() if about.role not in ("depth", "date")}
    id_column = mapping.id_column(frame.keys, state)
    labelled = [column for column, about in by_column.items() if about.role == "id"] + ids.named_columns(frame)
    _drop_summaries(frame, [*labelled, None][0] if id_column is None else id_column)
    if not frame.rows:
        problems.raise_any()
        raise NoTableError("There are no rows below the header; export the table again.")
    return roles.proposed(frame, by_column, id_column, state.options)


def _applied(
    frame: Frame,
    columns: Sequence[MappedColumn],
    sample_ids: list[str],
    recalled: TableMapping,
    state: ReadState,
    problems: Problems,
) -> Reading:
    table, present = frame.table, {about.role for about in columns}
    id_columns = [column for column, about in enumerate(columns) if about.role in mapping.ID_ROLES]
    if not frame.positions.size:
        _refuse_other_text(frame, id_columns, "property" in present or state.spectra_only, state, problems)
    if headers.is_export(frame.headers):
        state.exported_ids.update(sample_ids)

    reading = Reading(sources=[Source(f"{table.format} of reference values", 1, None, 0)])
    about_scans = [column for column, about in enumerate(columns) if about.role == "scan"]
    lists_replicates = bool(about_scans) and state.options.replicates == "table" and not frame.positions.size
    if lists_replicates:
        _list_replicates(frame, about_scans[0], sample_ids, state, problems)
    if len(frame.values):
        labels.refuse_backgrounds(frame, sample_ids, problems)
        with problems.gathering():
            reading = read_scans(
                table.format,
                frame.positions,
                frame.values,
                labels.labels_of(frame, sample_ids, about_scans, problems, lenient=state.spectra_only),
                state.options,
                unit=frame.unit or state.options.axis_unit or recalled.axis_unit,
                quantity=frame.quantity or labels.stated_quantity(frame, about_scans),
                clues=state.clues._replace(mention=frame.mention, remembered=recalled.quantity),
            )
    if frame.positions.size and (unscanned := [frame.place(row) for row in frame.rows if not row.scanned]):
        frame.notes.append(f"There is no spectrum in {listed(unscanned)}.")
    if not state.spectra_only:
        reading.references = Results(frame, columns, state.options, problems).references(sample_ids, lists_replicates)
    reading.metadata = metadata_of(frame, columns, sample_ids, None if state.spectra_only else problems)
    problems.raise_any()
    if len(id_columns) == 1 and id_columns[0] not in frame.stated and _count_from_one(set(sample_ids)):
        reading.numbered_by = frame.keys[id_columns[0]]
    reading.notes += frame.notes
    return reading


def _refuse_other_text(
    frame: Frame, id_columns: list[int], has_results: bool, state: ReadState, problems: Problems
) -> None:
    """A table without bands needs ids, and either results or ids that are named as such."""
    if not id_columns:
        problems.raise_any()
        missing = "no column holds sample ids; head it `sample_id`, or name it in `id_column` or `columns`."
        raise NoTableError(Message(f"{NO_BANDS}, and {missing}", "in_doubt", field="columns"))
    named = {*ids.named_columns(frame), *frame.stated, mapping.id_column(frame.keys, state)}
    if not has_results and len(id_columns) == 1 and id_columns[0] not in named:
        raise NoTableError(f"{NO_BANDS}, and no column holds numbers; send spectra or reference values.")


def _count_from_one(names: set[str]) -> bool:
    return "1" in names and all(name.isdecimal() and len(name) < 8 and int(name) <= 2 * len(names) for name in names)


def _drop_summaries(frame: Frame, id_column: int | None) -> None:
    """Totals and means below the samples. An export has none, and may have a sample called Total."""
    dropped = []
    while len(frame.rows) > 1 and not headers.is_export(frame.headers):
        row = frame.rows[-1]
        label = ("" if id_column is None else row.cells[id_column]) or next(filter(None, row.cells), "")
        if not says(headers.SUMMARY, label):
            break
        frame.rows.pop()
        if row.scanned:
            frame.values = frame.values[:-1]
        dropped.append(f"{quoted(label)} in {frame.place(row)}")
    if dropped:
        frame.notes.append(f"Skipped as a summary of the samples: {listed(reversed(dropped))}.")


def _list_replicates(frame: Frame, column: int, sample_ids: list[str], state: ReadState, problems: Problems) -> None:
    for row, sample_id in zip(frame.rows, sample_ids, strict=True):
        file = stem(printable(from_text(row.cells[column])))
        if file and (other := state.sample_of_file.setdefault(file, sample_id)) != sample_id:
            problems.add(
                f"{frame.place(row)}: {quoted(file)} is listed for both {quoted(other)} and {quoted(sample_id)}; keep"
                " one."
            )
