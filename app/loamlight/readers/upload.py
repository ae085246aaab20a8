"""Reading the files of one upload."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from loamlight.errors import InputError, listed
from loamlight.readers import archives, leaving_out, limits
from loamlight.readers.duplicates import refuse_false_duplicates
from loamlight.readers.formats import FORMATS
from loamlight.readers.instruments import sed
from loamlight.readers.merging import merged
from loamlight.readers.options import NO_OPTIONS, ReadOptions
from loamlight.readers.problems import Problems
from loamlight.readers.quantity import Clues
from loamlight.readers.reading import Reading
from loamlight.readers.replicates import group_replicates
from loamlight.readers.state import ReadState, Recall
from loamlight.schemas.mappings import TablePreview
from loamlight.schemas.names import printable, quoted
from loamlight.schemas.readings import File
from loamlight.spectra import Spectra

PATH_CHARACTERS = 500
CLUTTER = re.compile(
    r"""(^|/) (__MACOSX/ | \._ | ~\$ | \.~lock\. | (\.DS_Store | Thumbs\.db | desktop\.ini)$)
      | (^|/) (read_?me | notes? | licen[cs]e) (\.txt)?$
      | \.(jpe?g | png | gif | tiff? | heic | pdf | docx? | odt | pptx? | rtf | md | lnk | ini | log)$""",
    re.IGNORECASE | re.VERBOSE,
)


def read_files(
    files: Sequence[File],
    options: ReadOptions = NO_OPTIONS,
    *,
    spectra_only: bool = False,
    known: Spectra | None = None,
    recall: Recall = dict,
    is_control: Callable[[str], bool] = lambda sample_id: False,
    previews: list[TablePreview] | None = None,
) -> Reading:
    """Read instrument files, tables and archives, as an upload does.

    Args:
        files: Each file's name and bytes. Its format is told by its content.
        options: `ReadOptions`, for what the files do not say themselves, such as `quantity` or `columns`.
        spectra_only: Whether to keep every column beside the ids and bands as metadata, as a prediction does.
        known: Reflectance of similar samples, such as a model's, which can show the quantity of unlabelled values.
        recall: Gives the remembered mappings. It is called only if there is a table.
        is_control: Whether an id names a control soil, which keeps its id on every date and at every place.
        previews: A list that gains the first tables and their roles, even if the files are refused.

    Returns:
        The scans in the files' order, as reflectance on ascending nm, with any reference values and metadata.

    Raises:
        InputError: With every problem found, by file, row and column. `TooLargeError` if a limit is passed.
    """
    state = ReadState(files, options, spectra_only, Clues(known=known), recall, is_control, previews)
    problems = Problems()
    state.allowed.files.spend(len(files))
    unpacked = [
        (position, member) for position, file in enumerate(files) for member in _unpacked(file, state, problems)
    ]
    state.by_name = {file.name.lower(): file for _, file in unpacked}
    with problems.gathering():
        state.left_out.refuse_unmatched()

    parts: list[tuple[str | None, Reading]] = []
    for position, file in unpacked:
        in_archive = file.name.startswith(f"{files[position].name}/")
        with problems.gathering(file.name, advice=leaving_out.ADVICE if in_archive else None, files=[file.name]):
            part = _read(file, state)
            part.scans = [replace(scan, upload=position, file=file.name) for scan in part.scans]
            parts.append((file.name, part))
    with problems.gathering():
        reading = merged(parts, state.is_control)
    problems.raise_any()

    if not reading.scans and (spectra_only or not (reading.references or reading.metadata)):
        wanted = "spectra" if spectra_only else "spectra or reference values"
        advice = f"The upload holds no {wanted}; send instrument files, or a table with a row for each sample."
        raise InputError(advice, *reading.notes)
    _refuse_unused_options(state)
    if corrections := [f"{cell.table}: {cell}" for cell in options.cells or ()]:
        reading.notes.append(f"Corrected as asked: {listed(corrections)}.")
    reading = group_replicates(reading, options.replicates, state.sample_of_file)
    refuse_false_duplicates(reading.references, options, state.exported_ids)
    return replace(reading, corrections=corrections, most_band_values=state.allowed.band_values.limit)


def _refuse_unused_options(state: ReadState) -> None:
    """A slip in a name would leave the column or cell that was meant as it is."""
    options = state.options
    if options.id_column and not state.id_column_found:
        raise InputError(f"No table has a column {quoted(options.id_column)}; correct or clear the `id_column` field.")
    if state.tables and (unknown := [name for name in options.columns or () if name not in state.columns_found]):
        raise InputError(f"No table has a column {listed(map(quoted, unknown))}; correct the `columns` field.")
    named = {cell.table for cell in options.cells or ()}.union(
        options.header_row if isinstance(options.header_row, dict) else ()
    )
    if unknown := sorted(named - state.tables):
        raise InputError(
            f"No table is called {listed(map(quoted, unknown))}; the tables are {listed(sorted(state.tables))}."
        )


def _unpacked(file: File, state: ReadState, problems: Problems, depth: int = 0) -> Iterator[File]:
    file = File(printable(file.name).replace("\\", "/")[-PATH_CHARACTERS:] or "file", file.content)
    members: list[File] | None = []
    with problems.gathering(file.name, files=[file.name]):
        skipped = CLUTTER.search(file.name) or state.left_out.includes(file.name)
        members = None if skipped else archives.members(file, state)
        if members:
            limits.enforce(depth + 1, limits.ARCHIVE_DEPTH, "archives one inside another")
    if members is None:
        yield file
    for member in members or ():
        yield from _unpacked(member, state, problems, depth + 1)


def _read(file: File, state: ReadState) -> Reading:
    if state.left_out.includes(file.name):
        return Reading(notes=["Left out, as asked."])
    if sed.is_companion(file, state):
        return Reading(notes=["Skipped, as the raw counts of the .sed file beside it."])
    if CLUTTER.search(file.name):
        return Reading(notes=["Skipped, as neither a scan nor a table."])
    if not file.content:
        raise InputError("The file is empty; export it again.")
    part = next(format for format in FORMATS if format.recognises(file, state)).read(file, state)
    archives.refuse_unread_names(file, part)
    state.allowed.scans.spend(len(part.scans))
    state.allowed.references.spend(len(part.references))
    state.allowed.band_values.spend(sum(len(scan.wavelengths) for scan in part.scans))
    return part
