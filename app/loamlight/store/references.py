"""Reference values and their history."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import isclose
from statistics import fmean
from typing import Literal

from pydantic import Field
from sqlalchemy import select, update

from loamlight.errors import InputError, NotFoundError
from loamlight.readers import Reference, limits
from loamlight.store import properties
from loamlight.store.columns import now
from loamlight.store.database import Work
from loamlight.store.direct import Direct
from loamlight.store.queries import View, batches, rows_among
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue, Sample

Existing = Literal["refuse", "replace", "duplicate"]

LARGEST = 1e15  # squares of these still add up safely
_VALUE = Direct.insert(ReferenceValue)


class ValueCounts(View):
    added: int = 0
    replaced: int = Field(0, description="the old values stay in each sample's history")
    unchanged: int = 0


def record(
    work: Work, dataset: Dataset, references: Sequence[Reference], sample_ids: Mapping[str, int], existing: Existing
) -> ValueCounts:
    """Several results for one sample and property are duplicate analyses, and their mean is its value."""
    known = properties.register(work, dataset, references)
    analyses = _by_sample(references, sample_ids)
    query = select(ReferenceValue).where(IS_CURRENT)
    stored = rows_among(work, query, ReferenceValue.sample_id, {sample_ids[sample] for sample, _ in analyses})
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
                f"Sample {sample!r} has {name} = {old.value:g} already, not {fmean(results):g}. Send existing=replace"
                " to replace it, or existing=duplicate if this is a second analysis."
            )
        else:
            counts.replaced += 1
            outdated.append(old.id)
            results = [*old.results, *_beyond(old.results, results)] if existing == "duplicate" else results
        owners = {"sample_id": sample_ids[sample], "property_id": known[name].id, "created_by": work.actor}
        rows.append({**owners, "value": fmean(results), "results": results})
    if problems:
        more = [f"{len(problems) - limits.PROBLEMS} more values have such problems."] * (
            len(problems) > limits.PROBLEMS
        )
        raise InputError(*problems[: limits.PROBLEMS], *more)
    _retire(work, outdated)
    _VALUE.run(work.connection(), *({**row, "created_at": now(), "replaced_at": None} for row in rows))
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


def _retire(work: Work, ids: Iterable[int]) -> None:
    for batch in batches(ids):
        work.execute(update(ReferenceValue).where(ReferenceValue.id.in_(batch)).values(replaced_at=now()))


def withdraw(work: Work, dataset: Dataset, sample: Sample, name: str) -> None:
    """Return a sample to the unlabeled pool. The value stays in its history."""
    owner = properties.find(work, dataset, name)
    query = select(ReferenceValue).where(ReferenceValue.sample_id == sample.id, ReferenceValue.property_id == owner.id)
    if (value := work.scalar(query.where(IS_CURRENT))) is None:
        raise NotFoundError(f"Sample {sample.name!r} has no value of {name}.")
    _retire(work, [value.id])
    work.audit("reference.withdraw", f"dataset:{dataset.name}", sample_id=sample.name, property=name, value=value.value)


def move(work: Work, dataset: Dataset, source: Sample, target: Sample, existing: Existing) -> None:
    """Give one sample's values, with their history, to another."""
    own = ReferenceValue.sample_id == source.id
    values = work.execute(select(ReferenceValue, Property.name).join(Property).where(own, IS_CURRENT)).all()
    results = [Reference(target.name, name, result) for value, name in values for result in value.results]
    _retire(work, [value.id for value, _ in values])
    work.execute(update(ReferenceValue).where(own).values(sample_id=target.id))
    record(work, dataset, results, {target.name: target.id}, existing)
