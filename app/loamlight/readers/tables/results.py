"""Reference values and metadata, from the columns that hold them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from loamlight.errors import InputError, listed
from loamlight.readers.options import ReadOptions
from loamlight.readers.problems import Problems
from loamlight.readers.tables import cells, headers
from loamlight.readers.tables.cells import NO_DATA_CODES, Notation, Result, from_text, is_missing, result_in
from loamlight.readers.tables.columns import Columns
from loamlight.readers.tables.frame import Frame, Record
from loamlight.readers.tables.headers import Heading
from loamlight.readers.tables.lines import Table
from loamlight.schemas.names import NAME_CHARACTERS, TEXT_CHARACTERS, at_most, names_client, printable, quoted
from loamlight.schemas.readings import Reference
from loamlight.schemas.units import same_unit, usual_spelling

SHARE_OF_LIMIT = {"half": (0.5, "half the limit"), "limit": (1.0, "the limit"), "zero": (0.0, "zero")}


class Results:
    def __init__(self, frame: Frame, columns: Columns, table: Table, options: ReadOptions, problems: Problems) -> None:
        self.frame, self.columns, self.options, self.problems = frame, columns, options, problems
        texts = {cell for column in columns.values for cell in frame.column(column.index)}.union(frame.number_samples)
        self.parsed = {text: result_in(from_text(text)) for text in texts}
        self.notation = Notation.of(filter(None, self.parsed.values()), options.decimal, table.delimiter)
        if table.points_are_decimal:
            self.notation = Notation(self.notation.decimal_marks | {"."}, self.notation.group_marks - {"."})
        self.no_data_codes = () if headers.is_export(frame.headers) else NO_DATA_CODES
        self.about = cache(self._about)  # the same for most rows
        self.treated: defaultdict[str, list[str]] = defaultdict(list)  # cells, by what was done with them

    def references(self, ids: list[str], rows_are_scans: bool) -> list[Reference]:
        """A value repeated beside each scan of a sample is one result. On rows without a scan, each is an analysis."""
        found, beside_scans = [], set()
        for record, reference in self._all(ids):
            if record.scanned or rows_are_scans:
                if reference in beside_scans:
                    continue
                beside_scans.add(reference)
            found.append(reference)
        self.frame.notes += [f"{treatment}: {listed(places, 4)}." for treatment, places in self.treated.items()]
        return found

    def _all(self, ids: list[str]) -> Iterator[tuple[Record, Reference]]:
        for record, sample_id in zip(self.frame.records, ids, strict=True):
            for position, column in enumerate(self.columns.values):
                if is_missing(record.cells[column.index]):
                    continue
                try:
                    if reference := self._reference(record, position, sample_id):
                        yield record, reference
                except InputError as error:
                    self.problems.add(f"{record.place}, column {quoted(self.frame.headers[column.index])}: {error}")

    def _reference(self, record: Record, position: int, sample_id: str) -> Reference | None:
        column = self.columns.values[position]
        cell = record.cells[column.index]
        result = self.parsed[cell]
        value, treatment = self._value(cell, result)
        if treatment:
            self.treated[treatment].append(f"{quoted(cell)} in {record.place}")
        if result is None or value is None:
            return None
        companions = column.name_column, column.unit_column, column.method_column
        about = self.about(position, *[None if at is None else record.cells[at] for at in companions], result.unit)
        return Reference(sample_id, about.name, value, about.unit, about.method, about.label)

    def _value(self, cell: str, result: Result | None) -> tuple[float | None, str | None]:
        """The value, and what was done to get it where that is not obvious."""
        if result is None:
            if cells.is_below_unstated_limit(cell):
                return None, "Results below a limit that is not given were left without a value"
            raise InputError(
                f"{quoted(cell)} is not a number; correct or clear it, or name the column in `metadata_columns`."
            )
        value = self.notation.value(result)
        if not result.bound:
            coded = value in self.no_data_codes
            return (None, "Codes for no data were left without a value") if coded else (value, None)
        if result.bound[0] in ">≥":
            return None, "Results above a limit were left without a value"
        if self.options.below_limit not in SHARE_OF_LIMIT:
            return None, "Results below a limit were left without a value (see `below_limit`)"
        share, wording = SHARE_OF_LIMIT[self.options.below_limit]
        return value * share, f"Results below a limit were taken as {wording}"

    def _about(
        self, column: int, name: str | None, unit: str | None, method: str | None, unit_in_cell: str | None
    ) -> Heading:
        """From the header of a column of `columns.values`, and from the cells beside a result."""
        about, unit_column = self.columns.values[column].property, self.columns.values[column].unit_column
        exported = unit_column is not None and headers.is_literal(self.frame.headers[unit_column])
        unit, method = (
            printable(from_text(text)) if text and (exported or not is_missing(text)) else None
            for text in (unit, method)
        )
        if name is not None:
            named = headers.property_in(name)
            about = Heading(named.label, named.unit or about.unit, named.method or about.method)
        if not about.name:
            raise InputError("The value has no property; name it.")
        stated = [usual_spelling(printable(text)) for text in (unit, about.unit, unit_in_cell) if text]
        if not all(same_unit(stated[0], other) for other in stated[1:]):
            raise InputError(f"The value is given in both {' and '.join(map(quoted, stated))}; keep to one unit.")
        unit = unit if unit and exported else next(iter(stated), None)
        about = Heading(about.label, unit, method or printable(about.method or "") or None)
        for text in (about.name, about.unit, about.method):
            at_most(NAME_CHARACTERS, text or "")
        return about


def metadata_of(
    frame: Frame, columns: dict[int, str], ids: list[str], problems: Problems | None
) -> dict[str, dict[str, str]]:
    """Without `problems`, an entry that is too long is left out."""
    metadata: defaultdict[str, dict[str, str]] = defaultdict(dict)
    varying = {}
    for column, name in columns.items():
        literal = headers.is_literal(frame.headers[column])
        for record, sample_id in zip(frame.records, ids, strict=True):
            text = printable(from_text(record.cells[column]))
            if len(text) > TEXT_CHARACTERS:
                with (problems or Problems()).gathering(f"{record.place}, column {quoted(name)}"):
                    at_most(TEXT_CHARACTERS, text)
            elif text and (literal or not is_missing(text)) and metadata[sample_id].setdefault(name, text) != text:
                if names_client(name) and text.casefold() != metadata[sample_id][name].casefold():
                    raise InputError(
                        f"The id {quoted(sample_id)} stands for samples of two clients; give each its own."
                    )
                varying[name] = True
    if varying:
        frame.notes.append(f"Where the rows of a sample differ in {listed(varying)}, the first row's entry was kept.")
    return dict(metadata)
