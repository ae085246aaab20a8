"""Validation schemes: which samples are held out, and how the rest are folded."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from loamlight.arrays import Floats, Indices, Mask, rows_by
from loamlight.calibration.groups import numbered, plain
from loamlight.calibration.pools import FEWEST_LABELS, Labels, Pools, check_count
from loamlight.calibration.sampling import kennard_stone
from loamlight.errors import InputError, Message, TooLargeError, listed
from loamlight.regressors.folds import assign_folds, splits
from loamlight.spectra import Spectra

MOST_LEFT_OUT = 5_000
MOST_FOLDS = 100
WITHIN_FOLDS, ENOUGH_WITHIN = 5, 400  # once so many samples are tried, more folds only cost time
FEWEST_TRAINING = 5  # samples left in any fold
FEWEST_SCANS = 10  # to know an unfamiliar scan by


class Scheme(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    is_published: ClassVar[bool] = False  # as the split of one of the studies

    group_by: str | Literal[False] | None = Field(
        None,
        description="A metadata column, such as site, whose samples stay together. Left out, training finds the column"
        " by measurement. With false nothing is grouped.",
    )

    def with_groups(self, labels: Labels) -> Labels:
        """The labels with the groups that `group_by` asks for."""
        if self.group_by is False:
            return replace(labels, groups=None)
        if not self.group_by or labels.groups is not None or not len(labels):
            return labels
        return replace(labels, groups=_complete_column(self.group_by, labels, "group_by"))

    def fold_count(self) -> int | None:
        """For cross-validation of the calibration samples. None leaves out one at a time."""
        return 10

    def fold_of(self, labels: Labels, groups: Indices) -> Indices:
        """Each calibration sample's fold, from 0 up."""
        return assign_folds(len(groups), self.fold_count(), groups)

    def check(self, labels: Labels) -> None:
        labels.check()
        if groups := self.with_groups(labels).groups:
            _check_groups(numbered(groups))
        if self.fold_count() is None and len(labels) > MOST_LEFT_OUT:
            raise TooLargeError(
                f"Leave-one-out takes at most {MOST_LEFT_OUT} samples, not {len(labels)}; use `k_fold`."
            )

    def names(self, labels: Labels) -> Mask:
        """The samples that the scheme asks for by id, which no screening may drop."""
        return np.zeros(len(labels), bool)

    def held_out(self, labels: Labels, X: Floats, groups: Indices) -> Mask:
        return np.zeros(len(labels), bool)


def _complete_column(name: str, labels: Labels, field: str) -> Sequence[str]:
    """The cells of the column that a request's `field` names, which every sample must have."""
    column = labels.column(plain(name))
    if not any(column):
        problem = f"These samples have no metadata column {name!r}; they have: {listed(sorted(labels.columns))}."
    elif lacking := [sample for sample, cell in zip(labels.ids, column, strict=True) if not cell]:
        problem = f"Samples {listed(lacking)} have no {name} to be grouped by; add it, or exclude them."
    else:
        return column
    raise InputError(Message(problem, field=field))


class KFold(Scheme):
    """Cross-validate in folds of whole groups: `folds` of them, dealt by `seed`, or those of the column `fold_by`."""

    scheme: Literal["k_fold"] = "k_fold"
    folds: int = Field(10, ge=2, le=MOST_FOLDS)
    seed: int = Field(0, ge=0, lt=2**32, description="another deals other folds", exclude_if=lambda seed: not seed)
    fold_by: str | None = Field(
        None, description="a metadata column that names each sample's fold", exclude_if=lambda column: not column
    )

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        if self.fold_by and (self.seed or self.folds != KFold.model_fields["folds"].default):
            raise ValueError("`fold_by` gives the folds, so leave out `folds` and `seed`")
        return self

    def fold_count(self) -> int:
        return self.folds

    def check(self, labels: Labels) -> None:
        super().check(labels)
        if self.fold_by:
            self.fold_of(labels, numbered(self.with_groups(labels).groups or labels.ids))

    def fold_of(self, labels: Labels, groups: Indices) -> Indices:
        if not self.fold_by:
            return assign_folds(len(groups), self.folds, groups, self.seed)
        names = _complete_column(self.fold_by, labels, "fold_by")
        ordered = sorted(set(names), key=lambda name: (len(name), name))  # so that fold 10 follows fold 9
        if len(ordered) > MOST_FOLDS:
            raise TooLargeError(f"The column in `fold_by` names {len(ordered)} folds; use at most {MOST_FOLDS}.")
        fold_of = np.array([ordered.index(name) for name in names])
        _check_groups(fold_of)
        for rows in rows_by(groups.tolist()).values():
            if np.ptp(fold_of[rows]):
                raise InputError(
                    f"The column in `fold_by` parts samples that belong together: {listed(labels[np.array(rows)].ids)}."
                    " Give them one fold. Unless their spectra are copies, `group_by=false` parts them all the same."
                )
        return fold_of


class LeaveOneOut(Scheme):
    """Cross-validate by leaving out one sample, or one group, at a time."""

    scheme: Literal["leave_one_out"] = "leave_one_out"
    is_published = True

    def fold_count(self) -> None:
        return None


class KennardStone(Scheme):
    """Calibrate on the first `fraction` of the samples in Kennard-Stone order, and validate on the rest."""

    scheme: Literal["kennard_stone"] = "kennard_stone"
    is_published = True
    fraction: float = Field(0.8, gt=0, lt=1)
    leave_one_out: bool = Field(False, description="cross-validate the calibration samples so, not in ten folds")

    def fold_count(self) -> int | None:
        return None if self.leave_one_out else 10

    def _count(self, samples: int) -> int:
        return min(round(self.fraction * samples), samples - 1)

    def check(self, labels: Labels) -> None:
        super().check(labels)
        check_count(self._count(len(labels)))

    def held_out(self, labels: Labels, X: Floats, groups: Indices) -> Mask:
        sizes, sums = np.bincount(groups), np.zeros((groups.max() + 1, X.shape[1]))
        np.add.at(sums, groups, X)
        order = kennard_stone(np.divide(sums, sizes[:, None], out=sums))
        taken = int(np.searchsorted(sizes[order].cumsum(), self._count(len(labels)))) + 1
        return ~np.isin(groups, order[: min(taken, len(order) - 1)])


class Holdout(Scheme):
    """Validate on the samples in `sample_ids`, and calibrate on the rest."""

    scheme: Literal["holdout"] = "holdout"
    sample_ids: list[str] = Field(min_length=1, max_length=200_000)

    def check(self, labels: Labels) -> None:
        if unknown := sorted(set(self.sample_ids) - set(labels.ids)):
            problem = f"Only labeled samples can be held out, and these are not: {listed(unknown)}."
            raise InputError(Message(problem, field="sample_ids"))
        labels, held_out = self.with_groups(labels), self.names(labels)
        super().check(labels[~held_out])
        if split := set(labels[held_out].groups or ()) & set(labels[~held_out].groups or ()) - {""}:
            raise InputError(f"The held-out samples split the groups {listed(sorted(split))}; hold out whole groups.")

    def names(self, labels: Labels) -> Mask:
        return np.isin(labels.ids, self.sample_ids)

    def held_out(self, labels: Labels, X: Floats, groups: Indices) -> Mask:
        return np.isin(groups, groups[self.names(labels)])


def _scheme_name(value: Any) -> Any:
    return value.get("scheme", "k_fold") if isinstance(value, dict) else getattr(value, "scheme", None)


Validation = Annotated[
    Annotated[KFold, Tag("k_fold")]
    | Annotated[LeaveOneOut, Tag("leave_one_out")]
    | Annotated[KennardStone, Tag("kennard_stone")]
    | Annotated[Holdout, Tag("holdout")],
    Discriminator(
        _scheme_name,
        custom_error_type="scheme",
        custom_error_message="scheme must be k_fold, leave_one_out, kennard_stone or holdout",
    ),
]
TEN_FOLDS = KFold()


@dataclass(frozen=True, eq=False)
class Split:
    calibration: Pools
    validation: Pools | None
    fold_of: Indices  # of the calibration samples
    groups: Indices | None


def split(
    pools: Pools, scheme: Scheme, bands: Floats, folds: Mapping[str, int] | None = None, *, has_prior: bool = False
) -> Split:
    """Hold out the scheme's validation samples, and fold the rest.

    Kennard-Stone measures reflectance at `bands`, so that recipes over the same range get the same split.
    `folds`, by sample id, are those that other properties use too.
    """
    check_samples(scheme, pools.labels, len(pools.unlabeled), has_prior=has_prior)
    groups = inseparable(pools.labeled, pools.labels.groups)
    if len(pools.labels) < FEWEST_LABELS:  # each group is left out in turn, however few labels remain
        return Split(pools, None, groups, groups)
    held_out = scheme.held_out(pools.labels, pools.labeled.on_grid(bands, "the split").values, groups)
    calibration, groups = pools.only(~held_out) if held_out.any() else pools, groups[~held_out]
    calibration.labels.check()
    _check_groups(groups)
    fold_of = scheme.fold_of(calibration.labels, groups)
    if folds:
        shared = np.unique([folds[name] for name in calibration.labels.ids], return_inverse=True)[1]
        fold_of = shared if len(shared) - np.bincount(shared).max() >= FEWEST_TRAINING else fold_of
    grouped = len(np.unique(groups)) < len(groups)
    return Split(calibration, pools.only(held_out) if held_out.any() else None, fold_of, groups if grouped else None)


def check_samples(scheme: Scheme, labels: Labels, unlabeled: int, *, has_prior: bool) -> None:
    """Refuse samples that cannot be split. A regressor that has a prior can do with too few labels to validate it."""
    if not has_prior or len(labels) >= FEWEST_LABELS:
        scheme.check(labels)
    elif not isinstance(scheme, KFold | LeaveOneOut):
        raise InputError(f"With fewer than {FEWEST_LABELS} labeled samples none can be held out; use `k_fold`.")
    elif (scans := len(labels) + unlabeled) < FEWEST_SCANS:
        raise InputError(
            f"Borrowing needs at least {FEWEST_SCANS} scanned samples of the project, with or without reference values,"
            f" and there are {scans}; upload more scans."
        )


def inseparable(spectra: Spectra, groups: Sequence[str] | None) -> Indices:
    """Number the sets of samples that share a group, an id or a spectrum, and so cannot validate each other."""
    if not (rows := len(spectra)):
        return np.arange(0)
    kinds: list[Sequence[Hashable]] = [spectra.fingerprints(), spectra.ids, numbered(groups or ()).tolist()]
    links = np.array([(row, same[0]) for keys in kinds for same in rows_by(keys).values() for row in same])
    graph = coo_array((np.ones(len(links)), links.T), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _check_groups(groups: Indices) -> None:
    if len(groups) - np.unique(groups, return_counts=True)[1].max() < FEWEST_TRAINING:
        raise InputError(
            f"Leaving out the largest group, or set of identical spectra, leaves fewer than {FEWEST_TRAINING} samples"
            " to learn from; group by a column with more values, or add samples."
        )


def folds_within_groups(pools: Pools, finer: str | None) -> Indices | None:
    """Folds whose samples all leave some of their group behind to learn from, or -1. `finer` groups stay whole."""
    labels = pools.labels
    if labels.groups is None or len(labels) < FEWEST_LABELS:
        return None
    groups = numbered(labels.groups)
    parts = inseparable(pools.labeled, labels.column(finer) if finer else None)
    fold_of = assign_folds(len(labels), WITHIN_FOLDS, parts)
    for train, test in splits(fold_of.copy()):
        fold_of[test & ~(np.isin(groups, groups[train]) & (train.sum() >= FEWEST_TRAINING))] = -1
    tried = np.flatnonzero(fold_of >= 0)
    if len(tried) < FEWEST_LABELS:
        return None
    fold_of[tried] = np.unique(fold_of[tried], return_inverse=True)[1]
    last = np.searchsorted(np.bincount(fold_of[tried]).cumsum(), ENOUGH_WITHIN)
    return np.where(fold_of <= last, fold_of, -1)
