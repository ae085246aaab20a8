"""How a lab corrects its samples and scans. Stored models keep their own record, so none of this touches them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, select, update

from loamlight.errors import ConflictError, NotFoundError, listed
from loamlight.lab.datasets import matching, originals, references, samples
from loamlight.schemas.uploads import Existing
from loamlight.store.database import Transaction
from loamlight.store.queries import count, rows_among
from loamlight.store.tables import HAS_SCANS, Dataset, ReferenceValue, Sample, StoredScan


def rename(
    db: Transaction,
    dataset: Dataset,
    sample: Sample,
    name: str,
    *,
    as_replicates: bool = False,
    existing: Existing = "refuse",
) -> Sample:
    """Renaming to an id whose values wait for a scan joins the two, and so does the reverse."""
    before = sample.name
    if name == before:
        return sample
    target = db.scalar(select(Sample).where(Sample.dataset_id == dataset.id, Sample.name == name))
    if target is None:
        sample.name, sample.loose_name = name, matching.loosened(name)
        _remember(sample, [before])
    elif not as_replicates and count(db, select(Sample.id).where(Sample.id.in_([sample.id, target.id]), HAS_SCANS)) > 1:
        raise ConflictError(f"Sample {name!r} has scans of its own; if these are its replicates, use `merge=true`.")
    else:
        merge(db, dataset, sample, target, existing)
    db.audit("sample.rename", f"dataset:{dataset.name}", before=before, after=name)
    return target or sample


def merge(db: Transaction, dataset: Dataset, source: Sample, target: Sample, existing: Existing) -> None:
    references.move(db, dataset, source, target, existing)
    db.execute(update(StoredScan).where(StoredScan.sample_id == source.id).values(sample_id=target.id))
    target.attributes = source.attributes | target.attributes
    target.exclusion = target.exclusion or source.exclusion
    _remember(target, [source.name, *(source.joined_ids or [])])
    db.execute(delete(Sample).where(Sample.id == source.id))


def _remember(sample: Sample, names: Sequence[str]) -> None:
    """The lab's sheet keeps the old id, and may be sent again."""
    sample.joined_ids = sorted({*(sample.joined_ids or []), *names} - {sample.name}) or None


def set_metadata(db: Transaction, dataset: Dataset, sample: Sample, metadata: Mapping[str, str | None]) -> None:
    db.audit(
        "sample.change", f"dataset:{dataset.name}", sample_id=sample.name, before=sample.attributes, after=metadata
    )
    sample.attributes = {column: text for column, text in {**sample.attributes, **metadata}.items() if text}


def set_exclusion(db: Transaction, dataset: Dataset, names: Sequence[str], reason: str | None) -> None:
    """A reason leaves the samples out of modelling, and None restores them."""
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
    db.audit("scan.move", f"dataset:{dataset.name}", scan=scan.sha256, before=former.name, after=name)
    scan.sample_id = matching.ensure_samples(db, dataset, [name])[name]
    _drop_if_empty(db, former.id)


def remove_scan(db: Transaction, dataset: Dataset, scan: StoredScan) -> None:
    owner = db.get_one(Sample, scan.sample_id)
    db.audit("scan.remove", f"dataset:{dataset.name}", scan=scan.sha256, name=scan.name, sample_id=owner.name)
    db.delete(scan)
    _drop_if_empty(db, owner.id)
    _tidy(db, dataset, [scan.file_id])


def _drop_if_empty(db: Transaction, sample_id: int) -> None:
    """A sample that still has values waits for a new scan."""
    has_values = select(ReferenceValue.id).where(ReferenceValue.sample_id == sample_id).exists()
    db.execute(delete(Sample).where(Sample.id == sample_id, ~HAS_SCANS, ~has_values))


def _tidy(db: Transaction, dataset: Dataset, file_ids: Sequence[int | None]) -> None:
    originals.drop_unused(db, file_ids)
    if db.scalar(select(Sample.id).where(Sample.dataset_id == dataset.id, HAS_SCANS).limit(1)) is None:
        dataset.wavelengths = None  # the next upload may bring any grid
