"""The sheet that goes to the wet lab, and the property that it asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from loamlight.errors import InputError, Message
from loamlight.lab.datasets import catalogue, exploration, properties
from loamlight.lab.datasets.selection import selected
from loamlight.readers.tables.headers import (
    AS_VALUE,
    UNIT_OF,
    Heading,
    as_written,
    column_name,
    is_reserved,
    property_in,
)
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.units import same_unit
from loamlight.store.database import Transaction

Rows = list[dict[str, object]]


def asked_for(db: Transaction, dataset: str, typed: str, unit: str | None = None) -> Heading:
    """Find the property and unit that a user means.

    `typed` is read as a sheet's header is, so `SOC (%)` is the property soc.
    """
    known = properties.of_dataset(db, catalogue.find(db, dataset))
    about = Heading(as_written(typed)) if column_name(typed) in known else property_in(typed)
    if not same_unit(about.unit, unit):
        problem = f"The property's name says {about.unit}, but its unit is given as {unit}; keep one of them."
        raise InputError(Message(problem, field="unit"))
    unit, stored = unit or about.unit, None
    if row := known.get(about.name):
        about, stored = about._replace(label=row.label or row.name), row.unit
    if not same_unit(stored, unit):
        problem = f"The unit of {about.name} is {stored}, not {unit}; use that, or name another property."
        raise InputError(Message(problem, field="unit"))
    return about._replace(unit=stored or unit)


def suggested(db: Transaction, dataset: str, asked: Sequence[Heading], count: int) -> Suggestions:
    """One set of samples for all these properties. A sample that lacks any of them counts as unlabeled."""
    first, *others = (selected(db, dataset, about.name, must_exist=False) for about in asked)
    lacking = {member.id for selection in others for member in selection.unlabeled}
    members = [member._replace(value=None) if member.id in lacking else member for member in first.members]
    return exploration.suggestions(replace(first, members=members), count)


def sheet(db: Transaction, dataset: str, asked: Sequence[Heading], ids: Sequence[str]) -> Rows:
    """Make the rows of a work list for these samples of a data set."""
    return laid_out({about: analysed(db, dataset, about) for about in asked}, ids)[0]


def analysed(db: Transaction, dataset: str, about: Heading) -> dict[str, float]:
    return {member.name: member.value for member in selected(db, dataset, about.name, must_exist=False).labeled}


def laid_out(done: Mapping[Heading, Mapping[str, float]], ids: Sequence[str]) -> tuple[Rows, list[str]]:
    """Make a work list's rows and columns. An analysis that is `done` shows its value, so empty cells are orders."""
    rows: Rows = [{"sample_id": name} for name in ids]
    columns = ["sample_id"]
    for about, values in done.items():
        blank = _blank_row(about)
        columns += blank
        for name, row in zip(ids, rows, strict=True):
            row |= blank | {next(iter(blank)): values.get(name)}
    return rows, columns


def _blank_row(about: Heading) -> dict[str, str | None]:
    """Columns that read back as this property and unit, even where no header could tell the two apart."""
    header = " ".join([about.label, *(f"({part})" for part in (about.method, about.unit) if part)])
    read = property_in(header)
    if read.name == about.name and bool(read.unit) == bool(about.unit) and not is_reserved(about.name):
        return {header: None}
    return {AS_VALUE + about.label: None} | ({UNIT_OF + about.label: about.unit} if about.unit else {})
