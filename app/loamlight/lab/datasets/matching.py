"""Sample ids: finding their samples, and near matches for those that have no scan."""

import re
from collections.abc import Collection, Iterable
from itertools import chain

from sqlalchemy import select

from loamlight.schemas.uploads import Unmatched
from loamlight.store.database import Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import HAS_SCANS, Dataset, Prediction, Sample


def loosened(name: str) -> str:
    """`Plot 007` and `plot-7` are the same; `1-12` and `11-2` are not."""
    return " ".join(re.findall(r"[1-9]\d*|0(?!\d)|[^\d\s_-]", name.casefold()))


def ensure_samples(db: Transaction, dataset: Dataset, names: Collection[str]) -> dict[str, int]:
    """The row id of each name, in new rows where needed."""
    query = select(Sample.name, Sample.id).where(Sample.dataset_id == dataset.id)
    ids: dict[str, int] = dict(rows_among(db, query, Sample.name, names))
    if new := [name for name in names if name not in ids]:
        db.insert(Sample, [{"dataset_id": dataset.id, "name": name, "loose_name": loosened(name)} for name in new])
        ids.update(rows_among(db, query, Sample.name, new))
    return ids


def unmatched(db: Transaction, dataset: Dataset, names: Iterable[str]) -> list[Unmatched]:
    """The samples still waiting for a scan that have or resemble one of these names."""
    query = select(Sample.loose_name, Sample.name, HAS_SCANS).where(Sample.dataset_id == dataset.id).order_by(Sample.id)
    scanned: dict[str, list[str]] = {}
    waiting: dict[str, list[str]] = {}
    for loose, name, has_scans in rows_among(db, query, Sample.loose_name, dict.fromkeys(map(loosened, names))):
        (scanned if has_scans else waiting).setdefault(loose, []).append(name)
    estimated = rows_among(db, select(Prediction.sample_id).distinct(), Prediction.sample_id, chain(*waiting.values()))
    predicted = {name for (name,) in estimated}
    return [
        Unmatched(
            sample_id=name,
            near_matches=near[:5],
            ambiguous=bool(near) and len(near) + len(alike) > 2,
            predicted=name in predicted,
        )
        for loose, alike in waiting.items()
        for near in [scanned.get(loose, [])]
        for name in alike
    ]
