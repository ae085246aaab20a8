"""Sample ids: finding their samples, and near matches for those that have no scan."""

import re
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from pydantic import Field
from sqlalchemy import select

from loamlight.store.database import Work
from loamlight.store.direct import Direct
from loamlight.store.queries import View, rows_among
from loamlight.store.tables import HAS_SCANS, Dataset, Prediction, Sample

_SAMPLE = Direct.insert(Sample)


class Unmatched(View):
    """Its values are kept, and join a scan that arrives under exactly this id."""

    sample_id: str
    near_matches: list[str] = Field(description="scanned samples that differ in letter case, spaces or leading zeros")
    ambiguous: bool = Field(description="several ids resemble each other, so none can be joined")
    predicted: bool = Field(description="a model has estimated this sample, so its values check that model")


def loosened(name: str) -> str:
    """`Plot 007` and `plot-7` are the same; `1-12` and `11-2` are not."""
    return " ".join(re.findall(r"[1-9]\d*|0(?!\d)|[^\d\s_-]", name.casefold()))


def ensure_samples(work: Work, dataset: Dataset, names: Collection[str]) -> dict[str, int]:
    """The row id of each name, in new rows where needed."""
    query = select(Sample.name, Sample.id).where(Sample.dataset_id == dataset.id)
    ids: dict[str, int] = dict(rows_among(work, query, Sample.name, names))
    if new := [name for name in names if name not in ids]:
        blank: dict[str, Any] = {"dataset_id": dataset.id, "attributes": {}, "exclusion": None}
        _SAMPLE.run(work.connection(), *({**blank, "name": name, "loose_name": loosened(name)} for name in new))
        ids.update(rows_among(work, query, Sample.name, new))
    return ids


def unmatched(work: Work, dataset: Dataset, names: Iterable[str]) -> list[Unmatched]:
    """The samples still waiting for a scan that have or resemble one of these names."""
    query = select(Sample.loose_name, Sample.name, HAS_SCANS).where(Sample.dataset_id == dataset.id).order_by(Sample.id)
    scanned: dict[str, list[str]] = {}
    waiting: dict[str, list[str]] = {}
    for loose, name, has_scans in rows_among(work, query, Sample.loose_name, dict.fromkeys(map(loosened, names))):
        (scanned if has_scans else waiting).setdefault(loose, []).append(name)
    estimated = rows_among(
        work, select(Prediction.sample_id).distinct(), Prediction.sample_id, chain(*waiting.values())
    )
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
