"""Reference values, from the columns that hold them."""

from bisect import bisect
from collections import defaultdict
from functools import cache
from itertools import product

from loamlight.errors import InputError, Message, listed
from loamlight.readers.tables import cells, headers
from loamlight.readers.tables.cells import NumberCell, decimal_marks, from_text, is_missing, result_in
from loamlight.readers.tables.frame import Frame, SampleRow
from loamlight.readers.tables.headers import Heading
from loamlight.schemas.mappings import ColumnRole
from loamlight.schemas.names import NAME_CHARACTERS, at_most, printable, quoted
from loamlight.schemas.readings import Reference
from loamlight.schemas.units import same_unit, usual_spelling

SHARE_OF_LIMIT = {"half": (0.5, "half the limit"), "limit": (1.0, "the limit"), "zero": (0.0, "zero")}
COMPANIONS: tuple[ColumnRole, ...] = ("property_name", "unit", "method")


class Results:
    def __init__(self, frame: Frame) -> None:
        self.frame, self.options = frame, frame.state.options
        self.companions = _companions(frame)
        texts = {cell for column in self.companions for cell in frame.column(column)}.union(frame.band_cells)
        self.parsed = {text: result_in(from_text(text)) for text in texts}
        self.marks = decimal_marks(filter(None, self.parsed.values()), self.options.decimal, frame.table.delimiter)
        if frame.table.points_are_decimal:
            self.marks["."] = True
        self.about = cache(self._about)  # the same for most rows
        self.treated: defaultdict[str, list[str]] = defaultdict(list)  # cells, by what was done with them

    def references(self, rows_are_scans: bool) -> list[Reference]:
        """A value repeated beside each scan of a sample is one result. On rows without a scan, each is an analysis."""
        self._refuse_namesakes()
        found, beside_scans = [], set()
        for row, column in product(self.frame.rows, self.companions):
            try:
                reference = self._reference(row, column)
            except InputError as error:
                self.frame.refuse_cell(error, row, column)
                continue
            is_beside_scan = row.scanned or rows_are_scans
            if reference and not (is_beside_scan and reference in beside_scans):
                found.append(reference)
            if is_beside_scan:
                beside_scans.add(reference)
        for treatment, places in self.treated.items():
            self.frame.notes.append(Message(f"{treatment}: {listed(places, 4)}.", Message(treatment).code))
        return found

    def _refuse_namesakes(self) -> None:
        """Two columns are never duplicate analyses of each other, and so must not be averaged."""
        by_name = defaultdict(list)
        for column in self.companions:
            if not all(map(is_missing, self.frame.column(column))):
                by_name[(self.frame.mapping[column].name or "").lower()].append(quoted(self.frame.headers[column]))
        for name, found in by_name.items():
            if len(found) > 1:
                self.frame.ask(
                    f"More than one column would be the property {quoted(name)} ({listed(found)}), since letter case"
                    " and units do not tell names apart; rename one or ignore it, in the file or in `columns`, or give"
                    " duplicate analyses a row each."
                )

    def _reference(self, row: SampleRow, column: int) -> Reference | None:
        if is_missing(cell := row.cells[column]):
            return None
        result = self.parsed[cell]
        value, treatment = self._value(cell, result)
        if treatment:
            self.treated[treatment].append(f"{quoted(cell)} in {self.frame.place(row)}")
        if result is None or value is None:
            return None
        beside = [None if at is None else row.cells[at] for at in self.companions[column].values()]
        about = self.about(column, *beside, result.unit)
        return Reference(row.sample_id, about.name, value, about.unit, about.method, about.label)

    def _value(self, cell: str, result: NumberCell | None) -> tuple[float | None, str | None]:
        """The value, and what was done to get it where that is not obvious."""
        if result is None:
            if cells.is_below_unstated_limit(cell):
                return None, self._censored("Results below a limit that is not given were left without a value")
            raise InputError(
                f"{quoted(cell)} is not a number; correct or skip it, or give its column another role in `columns`."
            )
        value = cells.value_of(result, self.marks)
        if not result.bound:
            coded = value in cells.NO_DATA_CODES and not self.frame.is_export
            return (None, "Codes for no data were left without a value") if coded else (value, None)
        if result.bound[0] in ">≥":
            return None, self._censored("Results above a limit were left without a value")
        if self.options.below_limit not in SHARE_OF_LIMIT:
            return None, self._censored("Results below a limit were left without a value (see `below_limit`)")
        share, wording = SHARE_OF_LIMIT[self.options.below_limit]
        return value * share, f"Results below a limit were taken as {wording}"

    def _censored(self, treatment: str) -> Message:
        """An order refuses such results, unless the upload says what to do with them."""
        return Message(treatment, None if self.options.below_limit else "censored_results")

    def _about(
        self, column: int, name: str | None, unit: str | None, method: str | None, unit_in_cell: str | None
    ) -> Heading:
        """What a result is, by its column's mapping and by the cells beside it."""
        mapped, unit_column = self.frame.mapping[column], self.companions[column]["unit"]
        stated_method = headers.property_in(self.frame.headers[column]).method or self.frame.methods.get(column)
        about = Heading(" ".join(printable(mapped.name or "").split()), mapped.unit, stated_method)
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


def _companions(frame: Frame) -> dict[int, dict[ColumnRole, int | None]]:
    """For each column of results, those that describe it. One that names no owner follows the results to its left."""
    results = frame.having("property")
    found = {column: dict[ColumnRole, int | None].fromkeys(COMPANIONS) for column in results}
    by_key = {frame.keys[column]: column for column in results}
    for column in reversed(frame.having(*COMPANIONS) if results else []):  # the first of a kind counts
        about = frame.mapping[column]
        found[by_key.get(about.of or "", results[max(0, bisect(results, column) - 1)])][about.role] = column
    return found
