"""How a lab corrects its samples and scans. Stored models keep their own record, so none of this touches them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import defer

from loamlight.errors import ConflictError, NotFoundError, listed
from loamlight.lab.datasets import matching, metadata, originals, references, samples
from loamlight.schemas.uploads import Existing
from loamlight.store.database import Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import HAS_SCANS, HAS_VALUES, Dataset, Sample, StoredScan


def rename(
    db: Transaction,
    dataset: Dataset,
    sample: Sample,
    name: str,
    *,
    as_replicates: bool = False,
    existing: Existing = "refuse",
) -> Sample:
    """Rename a sample, or merge it into the one that has that name.

    Renaming to an id whose values wait for a scan joins the two, and so does the reverse.
    """
    before = sample.name
    if name == before:
        return sample
    target = db.scalar(select(Sample).where(Sample.dataset_id == dataset.id, Sample.name == name))
    if target is None:
        sample.name, sample.loose_name = name, matching.loosened(name)
        _remember(sample, [before])
    else:
        if (moving := _scans_of(db, sample)) and _scans_of(db, target):
            _check_replicates(sample, target, as_replicates)
            for scan in moving:
                _audit_move(db, dataset, scan, before, name)
        merge(db, dataset, [(sample, target)], existing)
    db.audit("sample.rename", f"dataset:{dataset.name}", before=before, after=name)
    return target or sample


def _check_replicates(source: Sample, target: Sample, is_asked: bool) -> None:
    if not is_asked:
        raise ConflictError(
            f"Sample {target.name!r} has scans of its own; if these are its replicates, use `merge=true`."
        )
    if bool(source.exclusion) != bool(target.exclusion):
        excluded, in_use = (source, target) if source.exclusion else (target, source)
        raise ConflictError(
            f"Sample {excluded.name!r} is excluded and {in_use.name!r} is not, so they cannot be one; restore it to"
            " average its scans, or leave it as it is."
        )


def merge(
    db: Transaction, dataset: Dataset, pairs: Sequence[tuple[Sample, Sample]], existing: Existing
) -> references.Recorded:
    """Make each pair's first sample part of its second."""
    done = references.move(db, dataset, pairs, existing)
    for source, target in pairs:
        scans = _scans_of(db, source)
        # A lab sheet's cells replace the scans' own, as they would have under the right id.
        order = (target, source) if scans or existing == "keep" else (source, target)
        _take_in(db, target, source, scans, metadata.combined(sample.attributes for sample in order))
        target.exclusion = "; ".join(dict.fromkeys(filter(None, (target.exclusion, source.exclusion)))) or None
        _remember(target, [source.name, *(source.joined_ids or [])])
        db.execute(delete(Sample).where(Sample.id == source.id))
    return done


def _take_in(
    db: Transaction, target: Sample, source: Sample, scans: Sequence[StoredScan], shared: dict[str, str]
) -> None:
    """Move scans to a sample whose metadata becomes `shared`. Each scan keeps the cells that it had otherwise."""
    for owner, owned in ((target, _scans_of(db, target)), (source, scans)):
        for scan in owned:
            scan.sample_id, scan.attributes = target.id, metadata.differing(metadata.of_scan(owner, scan), shared)
    target.attributes = shared


def _scans_of(db: Transaction, sample: Sample) -> Sequence[StoredScan]:
    query = select(StoredScan).where(StoredScan.sample_id == sample.id)
    return db.scalars(query.options(defer(StoredScan.reflectance))).all()


def _remember(sample: Sample, names: Sequence[str]) -> None:
    """The lab's sheet keeps the old id, and may be sent again."""
    sample.joined_ids = sorted({*(sample.joined_ids or []), *names} - {sample.name}) or None


def set_metadata(db: Transaction, dataset: Dataset, sample: Sample, cells: Mapping[str, str | None]) -> None:
    """Change a sample's metadata. A changed cell holds for all of the sample's scans."""
    db.audit("sample.change", f"dataset:{dataset.name}", sample_id=sample.name, before=sample.attributes, after=cells)
    changed = {column for column, text in cells.items() if text != sample.attributes.get(column)}
    sample.attributes = {column: text for column, text in {**sample.attributes, **cells}.items() if text}
    for scan in _scans_of(db, sample):
        scan.attributes = {name: text for name, text in (scan.attributes or {}).items() if name not in changed} or None


def set_exclusion(db: Transaction, dataset: Dataset, names: Sequence[str], reason: str | None) -> None:
    """Leave samples out of modelling for this `reason`, or with None restore them."""
    query = select(Sample).where(Sample.dataset_id == dataset.id)
    found = {sample.name: sample for (sample,) in rows_among(db, query, Sample.name, set(names))}
    if unknown := [repr(name) for name in names if name not in found]:
        raise NotFoundError(f"The data set {dataset.name!r} has no sample {listed(unknown)}; check the ids.")
    for sample in found.values():
        sample.exclusion = reason
    action = "sample.exclude" if reason else "sample.restore"
    db.audit(action, f"dataset:{dataset.name}", sample_ids=list(names), reason=reason)


def remove_sample(db: Transaction, dataset: Dataset, sample: Sample) -> None:
    removed = samples.describe(db, dataset, sample)
    db.execute(delete(Sample).where(Sample.id == sample.id))
    _tidy(db, dataset, [scan.file_id for scan in removed.scans])
    detail = {"sample_id": removed.sample_id, "references": removed.references}
    db.audit("sample.remove", f"dataset:{dataset.name}", **detail, scans=[scan.sha256 for scan in removed.scans])


def find_scan(db: Transaction, dataset: Dataset, scan_id: int) -> StoredScan:
    if scan := db.scalar(
        select(StoredScan).join(Sample).where(StoredScan.id == scan_id, Sample.dataset_id == dataset.id)
    ):
        return scan
    raise NotFoundError(f"The data set {dataset.name!r} has no scan {scan_id}; a sample lists its scans' ids.")


def move_scan(db: Transaction, dataset: Dataset, scan: StoredScan, name: str) -> None:
    """Give a scan to another sample, which need not exist yet."""
    former = db.get_one(Sample, scan.sample_id)
    if name == former.name:
        return
    _audit_move(db, dataset, scan, former.name, name)
    target = db.get_one(Sample, matching.ensure_samples(db, dataset, [name])[name])
    scan.analysed_for = None
    if _scans_of(db, former) == [scan]:  # then the sample's metadata is the scan's
        _take_in(db, target, former, [scan], metadata.combined([target.attributes, former.attributes]))
    else:
        scan.sample_id = target.id
    _drop_if_empty(db, former.id)


def _audit_move(db: Transaction, dataset: Dataset, scan: StoredScan, before: str, after: str) -> None:
    """Regrouping reads these entries, to leave the scan where the lab put it."""
    db.audit("scan.move", f"dataset:{dataset.name}", scan=scan.sha256, before=before, after=after)


def remove_scan(db: Transaction, dataset: Dataset, scan: StoredScan) -> None:
    owner = db.get_one(Sample, scan.sample_id)
    db.audit("scan.remove", f"dataset:{dataset.name}", scan=scan.sha256, name=scan.name, sample_id=owner.name)
    db.delete(scan)
    _drop_if_empty(db, owner.id)
    _tidy(db, dataset, [scan.file_id])


def _drop_if_empty(db: Transaction, sample_id: int) -> None:
    """A sample that still has values waits for a new scan."""
    db.execute(delete(Sample).where(Sample.id == sample_id, ~HAS_SCANS, ~HAS_VALUES))


def _tidy(db: Transaction, dataset: Dataset, file_ids: Sequence[int | None]) -> None:
    originals.drop_unused(db, file_ids)
    if db.scalar(select(Sample.id).where(Sample.dataset_id == dataset.id, HAS_SCANS).limit(1)) is None:
        dataset.wavelengths = None  # the next upload may bring any grid
