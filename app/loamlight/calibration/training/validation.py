"""Validation schemes: which samples are held out, and how the rest are folded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.pools import Labels, Pools, check_count
from loamlight.calibration.sampling import kennard_stone
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.regressors.folds import assign_folds

MOST_LEFT_OUT = 5_000
FEWEST_TRAINING = 5  # samples left in any fold


class Scheme(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    group_by: str | None = Field(None, description="a metadata column, such as site, whose samples stay together")

    def fold_count(self) -> int | None:
        """For cross-validation of the calibration samples. None leaves out one at a time."""
        return 10

    def check(self, labels: Labels) -> None:
        labels.check()
        _check_groups(labels.groups)
        if self.fold_count() is None and len(labels) > MOST_LEFT_OUT:
            raise TooLargeError(f"Leave-one-out takes at most {MOST_LEFT_OUT} samples, not {len(labels)}; use k_fold.")

    def names(self, labels: Labels) -> Mask:
        """The samples that the scheme asks for by id, which no screening may drop."""
        return np.zeros(len(labels), bool)

    def held_out(self, labels: Labels, X: Floats, groups: Indices) -> Mask:
        return np.zeros(len(labels), bool)


class KFold(Scheme):
    scheme: Literal["k_fold"] = "k_fold"
    folds: int = Field(10, ge=2, le=100)

    def fold_count(self) -> int:
        return self.folds


class LeaveOneOut(Scheme):
    scheme: Literal["leave_one_out"] = "leave_one_out"

    def fold_count(self) -> None:
        return None


class KennardStone(Scheme):
    """Calibrate on the first samples in Kennard-Stone order, and validate on the rest."""

    scheme: Literal["kennard_stone"] = "kennard_stone"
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
        order = kennard_stone(sums / sizes[:, None])
        taken = int(np.searchsorted(sizes[order].cumsum(), self._count(len(labels)))) + 1
        return ~np.isin(groups, order[: min(taken, len(order) - 1)])


class Holdout(Scheme):
    scheme: Literal["holdout"] = "holdout"
    sample_ids: list[str] = Field(min_length=1, max_length=200_000)

    def check(self, labels: Labels) -> None:
        if unknown := sorted(set(self.sample_ids) - set(labels.ids)):
            raise InputError(f"Only labeled samples can be held out, and these are not: {listed(unknown)}.")
        held_out = self.names(labels)
        super().check(labels[~held_out])
        if split := set(labels[held_out].groups or ()) & set(labels[~held_out].groups or ()):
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


def split(pools: Pools, scheme: Scheme, bands: Floats) -> Split:
    """Kennard-Stone measures reflectance at `bands`, so that recipes over the same range get the same split."""
    scheme.check(pools.labels)
    groups = _inseparable(pools)
    held_out = scheme.held_out(pools.labels, pools.labeled.on_grid(bands, "the split").values, groups)
    calibration, groups = pools.only(~held_out) if held_out.any() else pools, groups[~held_out]
    calibration.labels.check()
    _check_groups(groups.tolist())
    fold_of = assign_folds(len(groups), scheme.fold_count(), groups)
    grouped = len(np.unique(groups)) < len(groups)
    return Split(calibration, pools.only(held_out) if held_out.any() else None, fold_of, groups if grouped else None)


def _inseparable(pools: Pools) -> Indices:
    """Number the sets of samples that share a group or an identical spectrum, and so cannot validate each other."""
    rows = len(pools.labels)
    first_with: dict[object, int] = {}
    keys: list[Sequence[object]] = [pools.labeled.fingerprints(), pools.labels.groups or ()]
    links = np.array([(row, first_with.setdefault(key, row)) for kind in keys for row, key in enumerate(kind)])
    graph = coo_array((np.ones(len(links)), links.T), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _check_groups(groups: Any) -> None:
    if groups is not None and len(groups) - np.unique(groups, return_counts=True)[1].max() < FEWEST_TRAINING:
        raise InputError(
            f"Leaving out the largest group, or set of identical spectra, leaves fewer than {FEWEST_TRAINING} samples"
            " to learn from; group by a column with more values, or add samples."
        )
