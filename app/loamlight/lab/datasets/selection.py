"""The samples that a job or a plot works on, from the database to the numerical code's pools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select

from loamlight.calibration import Labels, Pools
from loamlight.calibration.groups import columns_of, counts_groups
from loamlight.errors import InputError, listed
from loamlight.lab.datasets import catalogue, properties, scans
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.filters import Range
from loamlight.spectra import Spectra
from loamlight.store.database import Transaction
from loamlight.store.tables import HAS_SCANS, IS_CURRENT, Dataset, Property, ReferenceValue, Sample, StoredScan
from loamlight.surveys.metadata import column_named, comparable_spans, span_in

Where = Mapping[str, str | Sequence[str] | Range]


class SelectedSample(NamedTuple):
    id: int
    name: str
    attributes: dict[str, str]
    exclusion: str | None
    value: Any  # a float, or None in the unlabeled pool


@dataclass(frozen=True)
class Selection:
    """Scanned samples in order of upload, without their spectra until those are asked for."""

    db: Transaction
    dataset: Dataset
    measured: Property | None
    members: list[SelectedSample]
    excluded: list[SelectedSample]

    @property
    def labeled(self) -> list[SelectedSample]:
        return [member for member in self.members if member.value is not None]

    @property
    def unlabeled(self) -> list[SelectedSample]:
        return [member for member in self.members if member.value is None]

    def labeling_only(self, names: Sequence[str]) -> "Selection":
        """Move every sample but the named ones to the unlabeled pool."""
        wanted = set(names)
        if lost := sorted(wanted - {member.name for member in self.labeled}):
            raise InputError(
                f"The same samples cannot be used: {listed(lost)} had a value withdrawn, or were excluded, renamed or"
                " removed. Restore them, or run the study again."
            )
        members = [member if member.name in wanted else member._replace(value=None) for member in self.members]
        return replace(self, members=members)

    def spectra(self, members: Sequence[SelectedSample]) -> Spectra:
        return scans.mean_spectra(self.db, self.dataset, members)

    def labels(self) -> Labels:
        labeled = self.labeled
        columns = self._numbered_groups(labeled) | columns_of([member.attributes for member in labeled])
        values = np.array([member.value for member in labeled], float)
        return Labels([member.name for member in labeled], values, columns=columns)

    def _numbered_groups(self, members: Sequence[SelectedSample]) -> dict[str, list[str]]:
        """The properties that look like profile numbers, and so can group samples."""
        columns = self.other_properties(members, Property.unit.is_(None)).items()
        return {name: [f"{value:.0f}" for value in values] for (name, _), values in columns if counts_groups(values)}

    def other_properties(self, members: Sequence[SelectedSample], *which: Any) -> dict[Any, list[float | None]]:
        """The members' values of each property but the measured one, by its name and unit."""
        query = select(Property.name, Property.unit, ReferenceValue.sample_id, ReferenceValue.value)
        query = query.join(ReferenceValue).where(IS_CURRENT, Property.dataset_id == self.dataset.id, *which)
        found: dict[Any, dict[int, float]] = {}
        for name, unit, sample_id, value in self.db.execute(query):
            if not self.measured or name != self.measured.name:
                found.setdefault((name, unit), {})[sample_id] = value
        return {key: [values.get(member.id) for member in members] for key, values in found.items()}

    def pools(self, most_unlabeled: int = 0) -> Pools:
        labeled, unlabeled = self.labeled, some(self.unlabeled, most_unlabeled)
        return Pools(self.labels(), self.spectra(labeled), self.spectra(unlabeled), self.instruments(labeled))

    def instruments(self, members: Sequence[SelectedSample]) -> tuple[str, ...]:
        named = self.of_scans(members, StoredScan.instrument).values()
        return tuple(sorted({name for names in named for name in names if name}))

    def of_scans(self, members: Sequence[SelectedSample], column: Any) -> dict[str, list[Any]]:
        """One column of each member's scans."""
        names = {member.id: member.name for member in members}
        return {names[key]: [scan[1] for scan in rows] for key, rows in scans.by_sample(self.db, list(names), column)}


def selected(
    db: Transaction, name: str, measured: str | None = None, where: Where | None = None, *, must_exist: bool = True
) -> Selection:
    """Select a data set's scanned samples.

    `measured` is the property that divides the pools. Unless it must exist, an unknown one leaves all unlabeled.
    """
    dataset = catalogue.find(db, name)
    scans.grid_of(dataset)  # refuses one without spectra
    owner = None
    if measured and (must_exist or measured in properties.of_dataset(db, dataset)):
        owner = properties.find(db, dataset, measured)
    of_owner = ReferenceValue.property_id == (owner.id if owner else -1)
    has_value = (ReferenceValue.sample_id == Sample.id) & of_owner & IS_CURRENT
    query = select(Sample.id, Sample.name, Sample.attributes, Sample.exclusion, ReferenceValue.value)
    query = query.outerjoin(ReferenceValue, has_value).where(Sample.dataset_id == dataset.id, HAS_SCANS)
    members = [SelectedSample(*row) for row in db.execute(query.order_by(Sample.id))]
    for column, wanted in (where or {}).items():
        if isinstance(wanted, Range):
            members = _within(members, column, wanted)
        else:
            members = _matching(members, column, [wanted] if isinstance(wanted, str) else wanted)
    kept = [member for member in members if not member.exclusion]
    return Selection(db, dataset, owner, kept, [member for member in members if member.exclusion])


def some(members: Sequence[SelectedSample], most: int) -> list[SelectedSample]:
    return [members[row] for row in sampled_rows(len(members), most)]


def _within(members: Sequence[SelectedSample], column: str, wanted: Range) -> list[SelectedSample]:
    header = column_named({name for member in members for name in member.attributes}, column)
    cells = [member.attributes.get(header, "") for member in members]
    # Excluding a sample is a way round its unreadable cell.
    cells = [cell if not member.exclusion or span_in(cell) else "" for member, cell in zip(members, cells, strict=True)]
    spans = zip(members, comparable_spans(header, cells, [member.name for member in members]), strict=True)
    if not (found := [member for member, span in spans if span and wanted.holds(span.low, span.high)]):
        raise InputError(
            f"No sample's {column} lies wholly in that range; there are: {listed(sorted(set(cells) - {''}))}."
        )
    return found


def _matching(members: Sequence[SelectedSample], column: str, wanted: Sequence[str]) -> list[SelectedSample]:
    """Keep the samples whose cell is one of those wanted, ignoring letter case in the column's name and its cells."""
    cells = [member.attributes.get(column.strip().lower(), "").casefold() for member in members]
    if members and not any(cells):
        columns = sorted({name for member in members for name in member.attributes})
        raise InputError(f"These samples have no metadata column {column!r}; they have: {listed(columns)}.")
    allowed = {text.strip().casefold() for text in wanted}
    if absent := sorted(allowed - set(cells)):
        raise InputError(f"No sample's {column} is {listed(absent)}; there are: {listed(sorted(set(cells) - {''}))}.")
    return [member for member, cell in zip(members, cells, strict=True) if cell in allowed]
