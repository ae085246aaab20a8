"""The id of each row, made of the columns that the mapping names."""

from functools import cache

from natsort import natsorted, ns

from loamlight.errors import InputError, listed
from loamlight.readers.problems import NoTableError, in_doubt
from loamlight.readers.tables import headers, mapping
from loamlight.readers.tables.cells import as_depth, from_text
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.proposal.ids import HALF_EMPTY, empty_share, mixing
from loamlight.schemas.names import clean_id, printable, quoted

NO_BANDS = "No header or first column holds wavelengths, such as `350`, `X350` or `350 nm`"


def give_ids(frame: Frame, name: str) -> None:
    """Rows with neither an id nor data are dropped, and spectra without ids are called after `name`."""
    if not (parts := frame.having("id", "id_part")):
        frame.notes.append("No column holds sample ids, so spectra are named by file and row; see `id_column`.")
        for row in frame.rows:
            row.sample_id = printable(f"{name} {frame.place(row)}")
        return
    depths = frame.having("depth") if frame.having("id_part") else []
    _ask_about_shared_ids(frame, parts + depths)
    if depths or parts[1:] or not headers.names_samples(frame.headers[parts[0]]):
        used = " and ".join(quoted(frame.keys[column]) for column in parts + depths)
        frame.notes.append(f"Sample ids were taken from {used}; `columns` or `id_column` can say otherwise.")
    if empty := {row.number: frame.place(row) for row in frame.rows if not row.cells[parts[0]] and not row.has_data}:
        frame.notes.append(f"Skipped for having neither an id nor a value: {listed(empty.values())}.")
        frame.rows = [row for row in frame.rows if row.number not in empty]

    # A control soil is known by its name, whatever day or tray it was scanned with.
    naming = [column for column in undated_parts(frame) if not says(headers.PLACE, frame.headers[column])]
    naming, span_of = naming or undated_parts(frame), cache(_span)
    for row in frame.rows:
        is_bare = len(naming) == 1 and frame.state.is_control(row.cells[naming[0]])
        span = "" if is_bare else span_of(*(row.cells[column] for column in depths))
        try:
            sample = clean_id(" ".join(from_text(row.cells[c]) for c in (naming if is_bare else parts) if row.cells[c]))
            row.sample_id = clean_id(f"{sample} {span}") if span else sample
        except InputError as error:
            frame.refuse_cell(error, row, parts[0])
            row.sample_id = frame.place(row)


def refuse_other_text(frame: Frame) -> None:
    """A table without bands needs ids, and either results or ids that are named as such."""
    if not (parts := frame.having("id", "id_part")):
        frame.problems.raise_any()
        missing = "no column holds sample ids; head it `sample_id`, or name it in `id_column` or `columns`."
        raise NoTableError(in_doubt(f"{NO_BANDS}, and {missing}"))
    is_named = parts[0] in frame.stated or headers.names_samples(frame.headers[parts[0]])
    is_named |= mapping.id_column(frame.keys, frame.state) is not None
    if not (is_named or parts[1:] or frame.having("property") or frame.state.spectra_only):
        raise NoTableError(f"{NO_BANDS}, and no column holds numbers; send spectra or reference values.")


def numbered_by(frame: Frame) -> str | None:
    """The header of proposed ids that merely count from 1."""
    parts, ids = frame.having("id", "id_part"), {row.sample_id for row in frame.rows}
    is_count = "1" in ids and all(name.isdecimal() and len(name) < 8 and int(name) <= 2 * len(ids) for name in ids)
    return frame.keys[parts[0]] if is_count and len(parts) == 1 and parts[0] not in frame.stated else None


def undated_parts(frame: Frame) -> list[int]:
    return [column for column in frame.having("id_part") if not says(headers.SAMPLING_DATE, frame.headers[column])]


def _ask_about_shared_ids(frame: Frame, parts: list[int]) -> None:
    for column, rows in mixing(frame, parts).items():
        names = listed(dict.fromkeys(quoted(frame.rows[row].cells[parts[0]]) for row in rows), 3)
        frame.ask(
            f"The rows of {names} differ in {quoted(frame.keys[column])}, and one id at two depths, dates or places"
            " is two samples. Correct the id, or say in `columns` that the column is part of the id or, if the rows"
            " are replicates, that it is only metadata; `id_column` can also name other ids."
        )
    for column in frame.having("id_part"):
        if empty_share(frame, column) >= HALF_EMPTY:
            gappy = f"{quoted(frame.keys[column])} is part of the id, but is often empty, as below merged cells"
            frame.ask(f"{gappy}; fill it in, or give it another role in `columns`.")


def _span(*depths: str) -> str:
    return "-".join(natsorted(map(as_depth, filter(None, depths)), alg=ns.FLOAT))
