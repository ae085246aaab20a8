"""From a table, in whichever layout, to its scans, reference values and metadata."""

from loamlight.errors import InputError, listed
from loamlight.readers.names import stem
from loamlight.readers.problems import NoTableError, Problems
from loamlight.readers.quantity import mention_in
from loamlight.readers.reading import Reading
from loamlight.readers.scans import read_scans
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers, in_columns, in_rows, labels
from loamlight.readers.tables.cells import from_text
from loamlight.readers.tables.columns import all_as_metadata, columns_of
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.ids import guessed_id_column, named_id_column
from loamlight.readers.tables.layout import Layout, layout_of
from loamlight.readers.tables.lines import Table
from loamlight.readers.tables.results import Results, metadata_of
from loamlight.schemas.names import clean_id, printable, quoted
from loamlight.schemas.readings import Source

NO_BANDS = "No header or first column holds wavelengths, such as `350`, `X350` or `350 nm`"


def read_table(table: Table, name: str, state: ReadState) -> Reading:
    """`name` is what spectra without ids are called after."""
    layout = layout_of(table, state.options.id_column)
    if not state.spectra_only or state.options.replicates == "table" or layout.has_bands:
        return _read(table, layout, name, state)
    try:
        metadata = _read(table, layout, name, state).metadata
    except InputError as error:  # a lab sheet that came with the scans must not stop their prediction
        return Reading(notes=[f"{NO_BANDS}, so the table was skipped.", error.problems[0]])
    return Reading(metadata=metadata, notes=[f"{NO_BANDS}, so the table gave only metadata."])


def _read(table: Table, layout: Layout, name: str, state: ReadState) -> Reading:
    options, problems = state.options, Problems()
    frame = _frame_of(table, layout, name, state, problems)
    # A file's name may hold "abs" for any reason, so only the whole word counts there.
    frame.mention = (
        frame.mention or mention_in(layout.title) or ("absorbance" if "absorbance" in name.lower() else None)
    )
    named_column = named_id_column(frame, state)
    _drop_summaries(frame, named_column)
    if not frame.records:
        problems.raise_any()
        raise NoTableError("There are no rows below the header; export the table again.")
    has_bands = bool(frame.positions.size)
    id_column = guessed_id_column(frame) if named_column is None else named_column
    if id_column is None and not has_bands:
        raise NoTableError(
            f"{NO_BANDS}, and no column holds sample ids; head it `sample_id`, or name it in `id_column`."
        )
    ids = _ids(frame, id_column, name, problems)
    if headers.is_export(frame.headers):
        state.exported_ids.update(ids)

    reading = Reading(sources=[Source(f"{table.format} of reference values", 1, None, 0)])
    taken = set() if id_column is None else {id_column}
    file_column = _file_column(frame, taken) if options.replicates == "table" and not has_bands else None
    if file_column is not None:
        _list_replicates(frame, file_column, ids, state, problems)
        taken.add(file_column)
    if has_bands or headers.is_export(frame.headers):
        scan_columns = labels.scan_columns(frame, id_column)
        taken.update(scan_columns.values())
        if len(frame.values):
            with problems.gathering():
                reading = _scans(table, frame, ids, scan_columns, state, problems)
        if has_bands and (unscanned := [record.place for record in frame.records if not record.scanned]):
            frame.notes.append(f"There is no spectrum in {listed(unscanned)}.")

    columns = None
    if state.spectra_only:
        reading.metadata = metadata_of(frame, all_as_metadata(frame, taken), ids, None)
    else:
        with problems.gathering():
            columns = columns_of(frame, taken, options)
    if columns:
        if not (has_bands or columns.values or named_column is not None):
            raise NoTableError(f"{NO_BANDS}, and no column holds numbers; send spectra or reference values.")
        results = Results(frame, columns, table, options, problems)
        reading.references = results.references(ids, rows_are_scans=file_column is not None)
        reading.metadata = metadata_of(frame, columns.metadata, ids, problems)
        if columns.metadata:
            frame.notes.append(f"Kept as metadata, not as reference values: {listed(columns.metadata.values(), 20)}.")
    problems.raise_any()
    reading.notes += frame.notes
    return reading


def _frame_of(table: Table, layout: Layout, name: str, state: ReadState, problems: Problems) -> Frame:
    if layout.shape == "results in columns":
        table = in_columns.transposed(table, layout, state)
        layout = layout_of(table, state.options.id_column)
    if layout.shape == "spectra in columns":
        return in_columns.frame_of(table, layout, name, state, problems)
    return in_rows.frame_of(table, layout, state, problems)


def _drop_summaries(frame: Frame, id_column: int | None) -> None:
    """Totals and means below the samples. An export has none, and may have a sample called Total."""
    dropped = []
    while len(frame.records) > 1 and not headers.is_export(frame.headers):
        record = frame.records[-1]
        label = ("" if id_column is None else record.cells[id_column]) or next(filter(None, record.cells), "")
        if not says(headers.SUMMARY, label):
            break
        frame.records.pop()
        if record.scanned:
            frame.values = frame.values[:-1]
        dropped.append(f"{quoted(label)} in {record.place}")
    if dropped:
        frame.notes.append(f"Skipped as a summary of the samples: {listed(reversed(dropped))}.")


def _ids(frame: Frame, column: int | None, name: str, problems: Problems) -> list[str]:
    if column is None:
        frame.notes.append("No column holds sample ids, so spectra are named by file and row; see `id_column`.")
        return [printable(f"{name} {record.place}") for record in frame.records]
    ids = []
    for record in frame.records:
        try:
            ids.append(clean_id(from_text(record.cells[column])))
        except InputError as error:
            problems.add(f"{record.place}: {error}")
            ids.append(record.place)
    return ids


def _scans(
    table: Table, frame: Frame, ids: list[str], columns: dict[str, int], state: ReadState, problems: Problems
) -> Reading:
    described = labels.labels_of(frame, ids, columns, problems, lenient=state.spectra_only)
    quantity = labels.stated_quantity(frame, columns)
    return read_scans(
        table.format,
        frame.positions,
        frame.values,
        described,
        state.options,
        unit=frame.unit,
        quantity=quantity,
        mention=frame.mention,
    )


def _file_column(frame: Frame, taken: set[int]) -> int | None:
    columns = (column for column, header in enumerate(frame.headers) if says(headers.FILE, header))
    return next((column for column in columns if column not in taken), None)


def _list_replicates(frame: Frame, column: int, ids: list[str], state: ReadState, problems: Problems) -> None:
    for record, sample_id in zip(frame.records, ids, strict=True):
        file = stem(printable(from_text(record.cells[column])))
        if file and (other := state.sample_of_file.setdefault(file, sample_id)) != sample_id:
            problems.add(
                f"{record.place}: {quoted(file)} is listed for both {quoted(other)} and {quoted(sample_id)}; keep one."
            )
