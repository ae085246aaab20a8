"""Reference values and their history."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isclose
from statistics import fmean

from sqlalchemy import select, update

from loamlight.errors import InputError, NotFoundError, listed
from loamlight.lab.datasets import properties
from loamlight.readers import limits
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import Existing, KeptValue, ValueCounts
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue, Sample

LARGEST = 1e15  # squares of these still add up safely
FEWEST_REPEATS = 3  # fewer results can all equal the stored ones by chance

Analyses = dict[tuple[str, str], list[float]]  # the results by sample and property


@dataclass
class Recorded:
    counts: ValueCounts = field(default_factory=ValueCounts)
    kept: list[KeptValue] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def record(
    db: Transaction,
    dataset: Dataset,
    references: Sequence[Reference],
    sample_ids: Mapping[str, int],
    existing: Existing,
    *,
    sent_before: bool = False,
) -> Recorded:
    """Store reference values.

    Several results for one sample and property are duplicate analyses, and their mean is its value.

    `sent_before` says that the data set already has the files that these come from.
    """
    known = properties.register(db, dataset, references)
    analyses = _by_sample(references, sample_ids)
    keys = {(sample_ids[sample], known[name].id): (sample, name) for sample, name in analyses}
    query = select(ReferenceValue).order_by(ReferenceValue.id)
    current: dict[tuple[str, str], ReferenceValue] = {}
    withdrawn: Analyses = {}
    for (row,) in rows_among(db, query, ReferenceValue.sample_id, {sample_id for sample_id, _ in keys}):
        if key := keys.get((row.sample_id, row.property_id)):
            if row.replaced_at is None:
                current[key] = row
            else:
                withdrawn.setdefault(key, []).extend(row.results)
    is_restated = sent_before or _restates({key: row.results for key, row in current.items()}, analyses)

    done, rows, outdated, problems, repeated = Recorded(), [], [], [], []
    for (sample, name), sent in analyses.items():
        old = current.get((sample, name))
        if not all(abs(result) < LARGEST for result in sent):
            problems.append(f"The {name} of sample {sample!r} is not a usable number; correct it.")
            continue
        if old:
            results = _joined(old.results, sent, existing, is_restated)
        else:
            results = None if existing == "keep" and not _beyond(withdrawn.get((sample, name), []), sent) else sent
        if results is None and old and existing == "refuse":
            problems.append(
                f"Sample {sample!r} has {name} = {old.value:g} already, not {fmean(sent):g}. Save it with"
                " `existing=replace` to replace that, with `existing=keep` to keep it, or with `existing=duplicate` if"
                " this is a second analysis."
            )
        elif results is None:
            done.counts.kept += 1
            stored = old.value if old else None
            done.kept.append(KeptValue(sample_id=sample, property=name, stored=stored, sent=fmean(sent)))
        elif old and results == old.results:
            done.counts.unchanged += 1
            repeated.append(sample)
        else:
            is_replaced = bool(old and not _same_mean(old.results, results))
            done.counts.replaced += is_replaced
            done.counts.added += not is_replaced
            outdated += [old.id] if old else []
            owners = {"sample_id": sample_ids[sample], "property_id": known[name].id, "created_by": db.actor}
            rows.append({**owners, "value": fmean(results), "results": results})
    if (more := len(problems) - limits.PROBLEMS) > 0:
        problems[limits.PROBLEMS :] = [f"{more} more values have such problems."]
    if problems:
        raise InputError(*problems)
    if repeated and existing == "duplicate":
        done.notes.append(
            f"The results of {listed(dict.fromkeys(repeated))} equal the stored ones, and were taken for the same"
            " analyses sent again. If one is a further analysis, list it together with all earlier ones."
        )
    retire(db, outdated)
    db.insert(ReferenceValue, rows)
    return done


def _by_sample(references: Sequence[Reference], sample_ids: Mapping[str, int]) -> Analyses:
    """Several ids can stand for one sample. What each of them repeats counts once, under the first."""
    as_sent: Analyses = {}
    for item in references:
        as_sent.setdefault((item.sample_id, item.property), []).append(item.value)
    first_id: dict[int, str] = {}
    analyses: Analyses = {}
    for (sample, name), results in as_sent.items():
        known = analyses.setdefault((first_id.setdefault(sample_ids[sample], sample), name), [])
        known += _beyond(known, results)
    return analyses


def _beyond(known: list[float], results: list[float]) -> list[float]:
    return list((Counter(results) - Counter(known)).elements()) if known else results


def _same_mean(first: list[float], second: list[float]) -> bool:
    return isclose(fmean(first), fmean(second), rel_tol=1e-12)


def repeats(stored: list[float], sent: list[float]) -> bool:
    """Whether these results are among the stored ones, or have their mean."""
    return not _beyond(stored, sent) or _same_mean(stored, sent)


def _restates(stored: Analyses, sent: Analyses) -> bool:
    """Whether a sheet lists the stored analyses again. If not, a result that equals a stored one is a new analysis.

    It does if it repeats one among several results of a sample, or too many for chance.
    """
    repeating = [key for key, results in stored.items() if set(results) & set(sent[key])]
    if any(len(stored[key]) > 1 or len(sent[key]) > 1 for key in repeating):
        return True
    return len(repeating) >= FEWEST_REPEATS and 2 * len(repeating) > len(stored)


def _joined(stored: list[float], sent: list[float], existing: Existing, is_restated: bool) -> list[float] | None:
    """The results that a labeled sample then has, or None if those sent contradict the stored ones.

    Sending a sheet again must change nothing, even one whose results were since joined by duplicates.
    """
    if existing == "duplicate":
        return [*stored, *(_beyond(stored, sent) if is_restated else sent)]
    if _same_mean(stored, sent):
        tells_more = len(sent) > len(stored) and (len(stored) == 1 or not _beyond(sent, stored))
        return sent if tells_more else stored
    if existing == "replace":
        return sent
    return stored if repeats(stored, sent) else None


def retire(db: Transaction, ids: Iterable[int]) -> None:
    for batch in batches(ids):
        db.execute(update(ReferenceValue).where(ReferenceValue.id.in_(batch)).values(replaced_at=now()))


def withdraw(db: Transaction, dataset: Dataset, sample: Sample, name: str) -> None:
    """Return a sample to the unlabeled pool. The value stays in its history."""
    owner = properties.find(db, dataset, name)
    query = select(ReferenceValue).where(ReferenceValue.sample_id == sample.id, ReferenceValue.property_id == owner.id)
    if (value := db.scalar(query.where(IS_CURRENT))) is None:
        raise NotFoundError(f"Sample {sample.name!r} has no value of {name}.")
    retire(db, [value.id])
    db.audit("reference.withdraw", f"dataset:{dataset.name}", sample_id=sample.name, property=name, value=value.value)


def move(db: Transaction, dataset: Dataset, pairs: Sequence[tuple[Sample, Sample]], existing: Existing) -> Recorded:
    """Give the values of each pair's first sample, with their history, to its second."""
    targets = {source.id: target for source, target in pairs}
    query = select(ReferenceValue, Property.name).join(Property).where(IS_CURRENT)
    values = list(rows_among(db, query, ReferenceValue.sample_id, targets))
    results = [Reference(targets[row.sample_id].name, name, result) for row, name in values for result in row.results]
    done = record(db, dataset, results, {target.name: target.id for target in targets.values()}, existing)
    retire(db, [row.id for row, _ in values])
    for source, target in pairs:
        db.execute(update(ReferenceValue).where(ReferenceValue.sample_id == source.id).values(sample_id=target.id))
    return done
