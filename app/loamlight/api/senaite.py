"""Results in SENAITE's two-dimensional CSV, and the lists that go with it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from fastapi import Response

from loamlight.api.downloads import CSV, csv_download, download
from loamlight.errors import InputError
from loamlight.lab.predictions import control_soils, senaite_values
from loamlight.lab.predictions.results import keywords
from loamlight.lab.predictions.senaite_values import Values
from loamlight.readers import as_text
from loamlight.schemas.predictions import ExportFormat, SampleResultView
from loamlight.schemas.units import same_unit
from loamlight.store.database import Store


class _Column(NamedTuple):
    keyword: str
    property: str
    unit: str | None
    model: str


class _Cell(NamedTuple):
    """All that SENAITE's table needs of a result."""

    text: str = ""
    fault: str | None = None


def export(
    store: Store, name: str, results: Iterable[SampleResultView], form: ExportFormat, unscanned: Collection[str] = ()
) -> Response:
    """The import file, the samples that need a person, or each keyword's unit. Control soils are in none."""
    with store.read() as db:
        controls, by_model = control_soils.marked(db), keywords(db)
    table = _Table.of(results, by_model)
    if form == "senaite_units":
        return csv_download(f"{name}-units", [column._asdict() for column in table.columns], _Column._fields)
    samples = [sample_id for sample_id in table.cells if not control_soils.control_of(sample_id, controls)]
    omitted = dict.fromkeys(unscanned, "has analyses but no scan")
    omitted |= {sample_id: reason for sample_id in samples if (reason := table.reason_to_omit(sample_id))}
    with store.read() as db:
        sent = senaite_values.first_sent(db, samples)
    reasons = {
        sample_id: "; ".join(filter(None, [omitted.get(sample_id), *table.outdated(sample_id, sent)]))
        for sample_id in samples
    }
    for_review = [{"sample_id": sample_id, "reason": reason} for sample_id, reason in reasons.items() if reason]
    if form == "senaite_omitted":
        return csv_download(f"{name}-omitted", for_review, ("sample_id", "reason"))
    rows = {sample_id: table.cells[sample_id] for sample_id in samples if sample_id not in omitted}
    values = {(sample_id, keyword): cell.text for sample_id, row in rows.items() for keyword, cell in row.items()}
    with store.write("system") as db:
        senaite_values.remember(db, values)
    content = table.as_text(rows).encode()
    return download(f"{name}-senaite.csv", content, CSV, **{"Loamlight-Omitted": str(len(for_review))})


@dataclass(frozen=True)
class _Table:
    columns: list[_Column]
    cells: dict[str, dict[str, _Cell]]  # each sample's latest, by keyword

    @classmethod
    def of(cls, results: Iterable[SampleResultView], keyword_of_model: Mapping[str, str]) -> Self:
        columns: dict[str, _Column] = {}
        cells: dict[str, dict[str, _Cell]] = {}
        for result in results:
            name = result.property
            column = columns.setdefault(name, _Column(keyword_of_model[result.model], name, result.unit, result.model))
            if column.model != result.model:
                raise InputError(f"Several models estimate {name}, and SENAITE takes one value; name one `model`.")
            if column.unit != result.unit and not same_unit(column.unit, result.unit):
                raise InputError(
                    f"These results give {name} in {column.unit} and in {result.unit}, and SENAITE's file has no units;"
                    " name one `version`."
                )
            if result.unit and not column.unit:
                columns[name] = column._replace(unit=result.unit)
            cells.setdefault(result.sample_id, {})[column.keyword] = _cell(result)
        header = [column.keyword for column in columns.values()]
        for name, keyword in zip(columns, header, strict=True):
            if not keyword or not _fits_a_cell(keyword) or header.count(keyword) > 1:
                raise InputError(f"The property {name!r} has no LIMS keyword of its own; set one in its settings.")
        return cls(list(columns.values()), cells)

    def reason_to_omit(self, sample_id: str) -> str | None:
        """Importing submits a row, and turns a negative cell into 0. So a row is whole and sound, or absent."""
        if not _fits_a_cell(sample_id):
            return "SENAITE's format cannot hold this id"
        for column in self.columns:
            if (cell := self.cells[sample_id].get(column.keyword)) is None:
                return f"no prediction of {column.property}"
            if cell.fault:
                return f"{column.property}: {cell.fault}"
        return None

    def outdated(self, sample_id: str, sent: Values) -> Iterable[str]:
        """Where SENAITE was sent a value that no longer holds."""
        for keyword, cell in self.cells[sample_id].items():
            if (first := sent.get((sample_id, keyword))) and (cell.fault or float(first) != float(cell.text)):
                remedy = "retract it" if cell.fault else f"change it to {cell.text}"
                yield f"redone: SENAITE keeps the {keyword} of {first} that it was sent first, so {remedy} by hand"

    def as_text(self, sample_ids: Iterable[str]) -> str:
        header = [column.keyword for column in self.columns]
        rows = ([name, *(self.cells[name][keyword].text for keyword in header), ""] for name in sample_ids)
        return "".join(",".join(row) + "\n" for row in (["", *header, "end"], *rows, ["end", *[""] * len(header), ""]))


def _cell(result: SampleResultView) -> _Cell:
    if result.status != "ok" or result.value is None:
        return _Cell(fault=f"{result.status} ({' '.join(result.flags)})")
    if result.value < 0:
        return _Cell(fault="SENAITE would import a negative value as 0")
    return _Cell(f"{result.value:.{result.decimals}f}")


def _fits_a_cell(text: str) -> bool:
    """The format has no quoting."""
    return as_text(text) == text and not set(text) & set(',"') and text != "end"
