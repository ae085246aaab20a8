"""Forming samples anew from the names of stored scans."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, exists, select, update

from loamlight.errors import ConflictError, InputError, NotFoundError, listed
from loamlight.lab.datasets import corrections, matching, references
from loamlight.readers import replicates
from loamlight.schemas.samples import Regrouped, Regrouping
from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import HAS_SCANS, IS_CURRENT, Dataset, Property, ReferenceValue, Sample, StoredScan

HAS_VALUES = exists().where(ReferenceValue.sample_id == Sample.id).correlate(Sample)


def regroup(db: Transaction, dataset: Dataset, wanted: Regrouping) -> Regrouped:
    scans = _scans(db, dataset, wanted.sample_ids)
    targets = _targets(scans, wanted.replicates)
    formed: dict[str, list[str]] = {}
    heirs: dict[str, set[str]] = {}  # the new samples of each present one's scans
    for scan, target in zip(scans, targets, strict=True):
        formed.setdefault(target, []).append(scan.name)
        heirs.setdefault(scan.sample, set()).add(target)
    heirs = {name: new_names for name, new_names in heirs.items() if new_names != {name}}

    ids = matching.ensure_samples(db, dataset, formed)
    moves = [{"id": scan.id, "sample_id": ids[target]} for scan, target in zip(scans, targets, strict=True)]
    for batch in batches(moves):
        db.execute(update(StoredScan), list(batch))
    withdrawn = _pass_on(db, dataset, heirs, {scan.sample for scan in scans if scan.name == scan.sample})

    changed = set().union(*heirs.values())
    samples = {name: scan_names for name, scan_names in formed.items() if name in changed}
    if samples:
        db.audit("sample.regroup", f"dataset:{dataset.name}", replicates=wanted.replicates, samples=samples)
    return Regrouped(samples=samples, withdrawn=withdrawn, stored=not wanted.dry_run)


def _scans(db: Transaction, dataset: Dataset, names: Sequence[str] | None) -> Sequence[Any]:
    columns = StoredScan.id, StoredScan.sample_id, StoredScan.name, StoredScan.file_name.label("file")
    query = select(*columns, Sample.name.label("sample")).join(Sample).where(Sample.dataset_id == dataset.id)
    scans = db.execute(query.order_by(StoredScan.id)).all()
    if names is None:
        return scans
    if unknown := sorted((chosen := set(names)) - {scan.sample for scan in scans}):
        raise NotFoundError(f"The data set {dataset.name!r} has no scans of {listed(unknown)}; check the ids.")
    return [scan for scan in scans if scan.sample in chosen]


def _targets(scans: Sequence[Any], rule: str | int) -> list[str]:
    if isinstance(rule, int):
        if len(scans) % rule:
            raise InputError(f"{len(scans):,} scans do not divide into runs of {rule}; regroup only some samples.")
        return replicates.in_runs(scans, rule)
    return [replicates.prefix_of(scan.name) if rule == "prefix" else scan.name for scan in scans]


def _pass_on(db: Transaction, dataset: Dataset, heirs: Mapping[str, set[str]], named_after_scan: set[str]) -> list[str]:
    """Move the former samples' values and metadata after their scans. Returns those whose values were withdrawn."""
    in_dataset = select(Sample, HAS_SCANS, HAS_VALUES).where(Sample.dataset_id == dataset.id)
    rows = {row[0].name: row for row in rows_among(db, in_dataset, Sample.name, set(heirs).union(*heirs.values()))}
    withdrawn, emptied = [], []
    for name, targets in heirs.items():
        source, has_scans, has_values = rows[name]
        for target, *_ in map(rows.__getitem__, targets):
            target.attributes = source.attributes | target.attributes
            target.exclusion = target.exclusion or source.exclusion  # or a bad scan would slip back into modelling
        if not has_values:
            emptied += [] if has_scans else [source.id]
        elif len(targets) == 1 and not has_scans:
            _merge(db, dataset, source, rows[min(targets)][0])
        elif len(targets) == 1 or name in named_after_scan:
            withdrawn += _withdraw_all(db, dataset, source)
    for batch in batches(emptied):
        db.execute(delete(Sample).where(Sample.id.in_(batch)))
    return withdrawn


def _withdraw_all(db: Transaction, dataset: Dataset, sample: Sample) -> list[str]:
    """A run is named after its first scan, but its values may have come under the name of any."""
    query = select(Property.name).join(ReferenceValue).where(ReferenceValue.sample_id == sample.id, IS_CURRENT)
    names = db.scalars(query).all()
    for name in names:
        references.withdraw(db, dataset, sample, name)
    return [sample.name] if names else []


def _merge(db: Transaction, dataset: Dataset, source: Sample, target: Sample) -> None:
    try:
        corrections.merge(db, dataset, source, target, "refuse")
    except InputError:
        raise ConflictError(
            f"{source.name} and the other scans of {target.name} have different reference values, so they are hardly"
            " one sample; choose another rule, or withdraw the wrong value."
        ) from None
