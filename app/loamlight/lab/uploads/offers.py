"""Noticing scans that are stored one a sample, although their names make them replicates."""

from collections.abc import Collection, Sequence

from sqlalchemy import select

from loamlight.arrays import by_key
from loamlight.lab.datasets.matching import loosened
from loamlight.readers.replicates import prefix_of
from loamlight.schemas.uploads import GroupingOffer, Unmatched
from loamlight.store.database import Transaction
from loamlight.store.tables import HAS_SCANS, Dataset, Sample

MOST_REPLICATES = 10  # a longer series, such as P-001 to P-030, more likely numbers samples


def grouping(
    db: Transaction, dataset: Dataset, added: Collection[str], valued: Collection[str], unmatched: Sequence[Unmatched]
) -> GroupingOffer | None:
    """Offer to group numbered scans, if values wait under their common prefix or they come in short series."""
    waiting = {loosened(item.sample_id) for item in unmatched if not item.near_matches}
    if waiting:
        scanned = select(Sample.name).where(Sample.dataset_id == dataset.id, HAS_SCANS).order_by(Sample.id)
        series = _series(db.scalars(scanned).all())
        if wanted := {name: members for name, members in series.items() if loosened(name) in waiting}:
            sizes = {len(members) for members in wanted.values()}
            return _offer({name: members for name, members in series.items() if len(members) in sizes} | wanted, added)
    series = _series(added)
    is_regular = len(series) > 1 and all(1 < len(members) <= MOST_REPLICATES for members in series.values())
    covers_all = sum(map(len, series.values())) == len(added)
    return _offer(series, added) if is_regular and covers_all and not any(name in added for name in valued) else None


def _series(names: Collection[str]) -> dict[str, list[str]]:
    return by_key((name for name in names if prefix_of(name) != name), prefix_of)


def _offer(series: dict[str, list[str]], added: Collection[str]) -> GroupingOffer:
    names = {name for members in series.values() for name in members}
    return GroupingOffer(samples=series, by_upload=names == set(added))
