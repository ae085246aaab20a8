"""The metadata of a table's samples."""

from collections import Counter, defaultdict

from loamlight.errors import InputError, listed
from loamlight.readers.problems import Problems
from loamlight.readers.tables import headers
from loamlight.readers.tables.application.results import COMPANIONS
from loamlight.readers.tables.application.sample_ids import undated_parts
from loamlight.readers.tables.cells import from_text, is_missing
from loamlight.readers.tables.frame import Frame
from loamlight.schemas.names import NAME_CHARACTERS, TEXT_CHARACTERS, at_most, names_client, printable, quoted


def metadata_names(frame: Frame) -> dict[int, str]:
    """A column headed as the sample's id, but which is only part of it, names the group: a profile, or a point."""
    names, uses = {}, Counter[str]()
    results = frame.having("property", *COMPANIONS) if frame.state.spectra_only else []
    for column in sorted(frame.having("metadata", "depth", "date", "id_part") + results):
        about, header = frame.mapping[column], frame.headers[column] or frame.keys[column]
        if about.role == "id_part" and headers.names_samples(header):
            header = "profile" if frame.having("depth") else "point"
        given = header if about.role == "property" else about.name or header
        if name := headers.column_name(given).removeprefix(headers.AS_METADATA).strip():
            uses[name] += 1
            names[column] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


def metadata_of(frame: Frame, names: dict[int, str]) -> dict[str, dict[str, str]]:
    """For a prediction, what is too long is left out."""
    problems = None if frame.state.spectra_only else frame.problems
    metadata, varying = defaultdict[str, dict[str, str]](dict), {}
    for column, name in names.items():
        if len(name) > NAME_CHARACTERS:
            with (problems or Problems()).gathering():
                at_most(NAME_CHARACTERS, name)
            continue
        is_literal = headers.is_literal(frame.headers[column])
        for row in frame.rows:
            sample_id, text = row.sample_id, printable(from_text(row.cells[column]))
            if len(text) > TEXT_CHARACTERS:
                with (problems or Problems()).gathering(f"{frame.place(row)}, column {quoted(name)}"):
                    at_most(TEXT_CHARACTERS, text)
            elif text and (is_literal or not is_missing(text)) and metadata[sample_id].setdefault(name, text) != text:
                if names_client(name) and text.casefold() != metadata[sample_id][name].casefold():
                    raise InputError(f"The id {quoted(sample_id)} stands for samples of two clients; rename one.")
                varying[name] = True
    if frame.having("depth") and (parts := undated_parts(frame)):  # training, orders and surveys group by it
        for row in frame.rows:
            metadata[row.sample_id]["profile"] = printable(" ".join(row.cells[column] for column in parts))
    if names and problems:
        frame.notes.append(f"Kept as metadata, not as reference values: {listed(names.values(), 20)}.")
    if any(column and column not in frame.stated and any(frame.column(column)) for column in frame.having("ignored")):
        frame.notes.append("Columns without a header were skipped.")
    if varying:
        frame.notes.append(f"Where the rows of a sample differ in {listed(varying)}, the first row's entry was kept.")
    return dict(metadata)
