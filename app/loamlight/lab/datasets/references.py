"""Reference values and their history."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import isclose
from statistics import fmean

from sqlalchemy import select, update

from loamlight.errors import InputError, NotFoundError
from loamlight.lab.datasets import properties
from loamlight.readers import limits
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import Existing, ValueCounts
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue, Sample

LARGEST = 1e15  # squares of these still add up safely


def record(
    db: Transaction,
    dataset: Dataset,
    references: Sequence[Reference],
    sample_ids: Mapping[str, int],
    existing: Existing,
) -> ValueCounts:
    """Several results for one sample and property are duplicate analyses, and their mean is its value."""
    known = properties.register(db, dataset, references)
    analyses = _by_sample(references, sample_ids)
    query = select(ReferenceValue).where(IS_CURRENT)
    stored = rows_among(db, query, ReferenceValue.sample_id, {sample_ids[sample] for sample, _ in analyses})
    current = {(row.sample_id, row.property_id): row for (row,) in stored}

    counts, rows, outdated, problems = ValueCounts(), [], [], []
    for (sample, name), results in analyses.items():
        old = current.get((sample_ids[sample], known[name].id))
        if not all(abs(result) < LARGEST for result in results):
            problems.append(f"The {name} of sample {sample!r} is not a usable number; correct it.")
            continue
        if old is None:
            counts.added += 1
        elif _repeats(old, results, existing):
            counts.unchanged += 1
            continue
        elif existing == "refuse":
            problems.append(
                f"Sample {sample!r} has {name} = {old.value:g} already, not {fmean(results):g}. Save it with"
                " `existing=replace` to replace that, or with `existing=duplicate` if this is a second analysis."
            )
        else:
            counts.replaced += 1
            outdated.append(old.id)
            results = [*old.results, *_beyond(old.results, results)] if existing == "duplicate" else results
        owners = {"sample_id": sample_ids[sample], "property_id": known[name].id, "created_by": db.actor}
        rows.append({**owners, "value": fmean(results), "results": results})
    if (more := len(problems) - limits.PROBLEMS) > 0:
        problems[limits.PROBLEMS :] = [f"{more} more values have such problems."]
    if problems:
        raise InputError(*problems)
    _retire(db, outdated)
    db.insert(ReferenceValue, rows)
    return counts


def _by_sample(references: Sequence[Reference], sample_ids: Mapping[str, int]) -> dict[tuple[str, str], list[float]]:
    """Several ids can stand for one sample. What each of them repeats counts once, under the first."""
    as_sent: dict[tuple[str, str], list[float]] = {}
    for item in references:
        as_sent.setdefault((item.sample_id, item.property), []).append(item.value)
    first_id: dict[int, str] = {}
    analyses: dict[tuple[str, str], list[float]] = {}
    for (sample, name), results in as_sent.items():
        own = analyses.setdefault((first_id.setdefault(sample_ids[sample], sample), name), [])
        own += _beyond(own, results)
    return analyses


def _beyond(known: list[float], results: list[float]) -> list[float]:
    return list((Counter(results) - Counter(known)).elements()) if known else results


def _repeats(old: ReferenceValue, results: list[float], existing: Existing) -> bool:
    """Sending a sheet again must change nothing, even one whose results were since joined by duplicates."""
    is_known, is_equal = not _beyond(old.results, results), isclose(old.value, fmean(results), rel_tol=1e-12)
    return {"refuse": is_known or is_equal, "replace": is_equal, "duplicate": is_known}[existing]


def _retire(db: Transaction, ids: Iterable[int]) -> None:
    for batch in batches(ids):
        db.execute(update(ReferenceValue).where(ReferenceValue.id.in_(batch)).values(replaced_at=now()))


def withdraw(db: Transaction, dataset: Dataset, sample: Sample, name: str) -> None:
    """Return a sample to the unlabeled pool. The value stays in its history."""
    owner = properties.find(db, dataset, name)
    query = select(ReferenceValue).where(ReferenceValue.sample_id == sample.id, ReferenceValue.property_id == owner.id)
    if (value := db.scalar(query.where(IS_CURRENT))) is None:
        raise NotFoundError(f"Sample {sample.name!r} has no value of {name}.")
    _retire(db, [value.id])
    db.audit("reference.withdraw", f"dataset:{dataset.name}", sample_id=sample.name, property=name, value=value.value)


def move(db: Transaction, dataset: Dataset, source: Sample, target: Sample, existing: Existing) -> None:
    """Give one sample's values, with their history, to another."""
    own = ReferenceValue.sample_id == source.id
    values = db.execute(select(ReferenceValue, Property.name).join(Property).where(own, IS_CURRENT)).all()
    results = [Reference(target.name, name, result) for value, name in values for result in value.results]
    _retire(db, [value.id for value, _ in values])
    db.execute(update(ReferenceValue).where(own).values(sample_id=target.id))
    record(db, dataset, results, {target.name: target.id}, existing)
