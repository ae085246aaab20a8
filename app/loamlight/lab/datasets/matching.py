"""Sample ids: finding their samples, and near matches for those that have no scan."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from sqlalchemy import select

from loamlight.arrays import by_key
from loamlight.readers.names import stem, without_suffixes
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import Unmatched
from loamlight.store.database import Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import HAS_SCANS, Dataset, Prediction, Property, ReferenceValue, Sample


def loosened(name: str) -> str:
    """Strip an id of its form, so that `Plot 007` equals `plot-7`, while `1-12` differs from `11-2`."""
    return " ".join(re.findall(r"[1-9]\d*|0(?!\d)|[^\d\s_-]", name.casefold()))


def likeness(name: str) -> str:
    """Make a key that near matches share, even if one is written as a file: `day 1/P-001.asd` gives `p1`."""
    return loosened(name if without_suffixes(name) == name else stem(name))


def ensure_samples(db: Transaction, dataset: Dataset, names: Collection[str]) -> dict[str, int]:
    """Return each name's row id, adding the samples that do not exist yet."""
    query = select(Sample.name, Sample.id).where(Sample.dataset_id == dataset.id)
    ids: dict[str, int] = dict(rows_among(db, query, Sample.name, names))
    if new := [name for name in names if name not in ids]:
        db.insert(Sample, [{"dataset_id": dataset.id, "name": name, "loose_name": loosened(name)} for name in new])
        ids.update(rows_among(db, query, Sample.name, new))
    return ids


def unmatched(db: Transaction, dataset: Dataset, names: Iterable[str]) -> list[Unmatched]:
    """List the samples that wait for a scan and that have or resemble one of these names."""
    all_names = select(Sample.name).where(Sample.dataset_id == dataset.id).order_by(Sample.id)
    if not (waiting := by_key(db.scalars(all_names.where(~HAS_SCANS)), likeness)):
        return []
    waiting = {loose: waiting[loose] for loose in map(likeness, names) if loose in waiting}
    near_names = [name for (name,) in rows_among(db, all_names.where(HAS_SCANS), Sample.loose_name, waiting)]
    file_names = db.scalars(all_names.where(HAS_SCANS, Sample.name.contains("."))).all()
    scanned = by_key(dict.fromkeys([*near_names, *file_names]), likeness)
    estimated = rows_among(db, select(Prediction.sample_id).distinct(), Prediction.sample_id, chain(*waiting.values()))
    predicted = {name for (name,) in estimated}
    found = []
    for loose, alike in waiting.items():
        near = scanned.get(loose, [])
        ambiguous = bool(near) and len(near) + len(alike) > 2
        found += [
            Unmatched(sample_id=name, near_matches=near[:5], ambiguous=ambiguous, predicted=name in predicted)
            for name in alike
        ]
    return found


def joined_before(db: Transaction, dataset: Dataset, references: Sequence[Reference]) -> dict[str, str]:
    """Find the present sample of each id that was once joined or renamed, unless a sample has that id now.

    A mistyped id may also be a real sample's. So one that is no near match must repeat a value that the sample has had.
    """
    in_dataset = Sample.dataset_id == dataset.id
    sent = {item.sample_id for item in references}
    renamed = select(Sample.name, Sample.joined_ids).where(in_dataset, Sample.joined_ids.is_not(None))
    holders: dict[str, list[str]] = {}
    for name, former in db.execute(renamed):
        for other in sent.intersection(former or []):
            holders.setdefault(other, []).append(name)
    taken = {name for (name,) in rows_among(db, select(Sample.name).where(in_dataset), Sample.name, holders)}
    present = {other: names[0] for other, names in holders.items() if len(names) == 1 and other not in taken}

    history = select(Sample.name, Property.name, ReferenceValue.results).select_from(ReferenceValue).join(Sample)
    history = history.join(Property, Property.id == ReferenceValue.property_id).where(in_dataset)
    rows = rows_among(db, history, Sample.name, set(present.values()))
    had = {(sample, name, result) for sample, name, results in rows for result in results}
    repeating = {
        item.sample_id for item in references if (present.get(item.sample_id), item.property, item.value) in had
    }
    return {other: name for other, name in present.items() if other in repeating or likeness(other) == likeness(name)}
