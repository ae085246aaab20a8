"""The id of each row, made of the columns that the mapping names."""

from functools import cache

from natsort import natsorted, ns

from loamlight.errors import InputError, listed
from loamlight.readers.problems import Problems, in_doubt
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import as_depth, from_text
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.proposal.ids import HALF_EMPTY, IsControl, empty_share, mixing
from loamlight.schemas.names import clean_id, printable, quoted


def sample_ids(frame: Frame, name: str, is_control: IsControl, problems: Problems) -> list[str]:
    """Rows with neither an id nor data are dropped, and spectra without ids are called after `name`."""
    if not (parts := frame.having("id", "id_part")):
        frame.notes.append("No column holds sample ids, so spectra are named by file and row; see `id_column`.")
        return [printable(f"{name} {frame.place(row)}") for row in frame.rows]
    depths = frame.having("depth") if frame.having("id_part") else []
    _ask_about_shared_ids(frame, parts + depths, is_control, problems)
    if depths or parts[1:] or not headers.names_samples(frame.headers[parts[0]]):
        used = " and ".join(quoted(frame.keys[column]) for column in parts + depths)
        frame.notes.append(f"Sample ids were taken from {used}; `columns` or `id_column` can say otherwise.")
    if empty := {row.number: frame.place(row) for row in frame.rows if not row.cells[parts[0]] and not row.has_data}:
        frame.notes.append(f"Skipped for having neither an id nor a value: {listed(empty.values())}.")
        frame.rows = [row for row in frame.rows if row.number not in empty]

    # A control soil is known by its name, whatever day or tray it was scanned with.
    naming = [column for column in undated_parts(frame) if not says(headers.PLACE, frame.headers[column])]
    naming, ids, span_of = naming or undated_parts(frame), [], cache(_span)
    for row in frame.rows:
        is_bare = len(naming) == 1 and is_control(row.cells[naming[0]])
        span = "" if is_bare else span_of(*(row.cells[column] for column in depths))
        try:
            sample = clean_id(" ".join(from_text(row.cells[c]) for c in (naming if is_bare else parts) if row.cells[c]))
            ids.append(clean_id(f"{sample} {span}") if span else sample)
        except InputError as error:
            problems.add(frame.unreadable(error, row, parts[0]))
            ids.append(frame.place(row))
    return ids


def undated_parts(frame: Frame) -> list[int]:
    return [column for column in frame.having("id_part") if not says(headers.SAMPLING_DATE, frame.headers[column])]


def _ask_about_shared_ids(frame: Frame, parts: list[int], is_control: IsControl, problems: Problems) -> None:
    for column, rows in mixing(frame, parts, is_control).items():
        names = listed(dict.fromkeys(quoted(frame.rows[row].cells[parts[0]]) for row in rows), 3)
        problem = (
            f"The rows of {names} differ in {quoted(frame.keys[column])}, and one id at two depths, dates or places"
            " is two samples. Correct the id, or say in `columns` that the column is part of the id or, if the rows"
            " are replicates, that it is only metadata; `id_column` can also name other ids."
        )
        problems.add(in_doubt(problem))
    for column in frame.having("id_part"):
        if empty_share(frame, column) >= HALF_EMPTY:
            gappy = f"{quoted(frame.keys[column])} is part of the id, but is often empty, as below merged cells"
            problems.add(in_doubt(f"{gappy}; fill it in, or give it another role in `columns`."))


def _span(*depths: str) -> str:
    return "-".join(natsorted(map(as_depth, filter(None, depths)), alg=ns.FLOAT))
