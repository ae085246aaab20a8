"""Reading the files of one upload."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loamlight.errors import InputError
from loamlight.readers import archives, leaving_out, limits
from loamlight.readers.duplicates import refuse_false_duplicates
from loamlight.readers.formats import FORMATS
from loamlight.readers.instruments import sed
from loamlight.readers.merging import merged
from loamlight.readers.options import NO_OPTIONS, ReadOptions
from loamlight.readers.problems import Problems
from loamlight.readers.reading import Reading
from loamlight.readers.replicates import group_replicates
from loamlight.readers.state import ReadState
from loamlight.schemas.names import printable, quoted
from loamlight.schemas.readings import File

PATH_CHARACTERS = 500
CLUTTER = re.compile(
    r"""(^|/) (__MACOSX/ | \._ | ~\$ | \.~lock\. | (\.DS_Store | Thumbs\.db | desktop\.ini)$)
      | (^|/) (read_?me | notes? | licen[cs]e) (\.txt)?$
      | \.(jpe?g | png | gif | tiff? | heic | pdf | docx? | odt | pptx? | rtf | md | lnk | ini | log)$""",
    re.IGNORECASE | re.VERBOSE,
)


def read_files(files: Sequence[File], options: ReadOptions = NO_OPTIONS, *, spectra_only: bool = False) -> Reading:
    """All that the files hold, in their order.

    With `spectra_only`, no column is a reference value: all beside the ids and bands are metadata, and never a fault.
    """
    state, problems = ReadState(files, options, spectra_only), Problems()
    state.files.spend(len(files))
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
        reading = merged(parts)
    problems.raise_any()

    if not reading.scans and (spectra_only or not (reading.references or reading.metadata)):
        wanted = "spectra" if spectra_only else "spectra or reference values"
        advice = f"The upload holds no {wanted}; send instrument files, or a table with a row for each sample."
        raise InputError(advice, *reading.notes)
    if options.id_column and not state.id_column_found:
        raise InputError(f"No table has a column {quoted(options.id_column)}; correct or clear the `id_column` field.")
    reading = group_replicates(reading, options.replicates, state.sample_of_file)
    refuse_false_duplicates(reading.references, options, state.exported_ids)
    return reading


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
    state.scans.spend(len(part.scans))
    state.band_values.spend(sum(len(scan.wavelengths) for scan in part.scans))
    return part
