"""The model of an archive, fitted once. It depends on no project, except through the bands they share."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from loamlight.arrays import Floats, Indices, Tensors
from loamlight.regressors.auto.views import VIEWS, looks_like_reflectance, viewer
from loamlight.regressors.borrowing.member import BLOCK_ROWS, ArchiveMember, MemberDesign, fit_member
from loamlight.regressors.borrowing.scale import PowerScale
from loamlight.regressors.folds import assign_folds, sampled_rows, splits

# Fine members read detail that only holds on the archive's own instrument. Broad ones survive a change of it.
FINE = (
    MemberDesign(view=0, components=100, whitening=0.75, whitened=60, noise=0.03, centres=1500),
    MemberDesign(view=4, components=100, whitening=0.7, whitened=50, noise=0.03, centres=1500),
    MemberDesign(view=3, components=100, whitening=0.4, whitened=30, noise=0.03, centres=1500),
    MemberDesign(view=2, components=100, whitening=0.4, whitened=50, noise=0.03, centres=1500),
)
BROAD = (
    MemberDesign(view=0, components=15, whitening=0.75, whitened=7, noise=0.1, centres=300),
    MemberDesign(view=4, components=15, whitening=0.7, whitened=7, noise=0.1, centres=300),
    MemberDesign(view=1, components=20, whitening=0.5, whitened=10, noise=0.1, centres=300),
    MemberDesign(view=6, components=20, whitening=0.7, whitened=10, noise=0.1, centres=300),
)
CHECK_FOLDS, CHECK_ROWS, CHECK_CENTRES = 3, 2000, 500
LEAST_SKILL = 0.1
FEWEST_SOILS = 30
DESIGN = (2, VIEWS, FINE, BROAD)  # raise the number with any other change to what is learned, so that caches forget


@dataclass(frozen=True, eq=False)
class ArchiveModel:
    bands: Floats
    is_reflectance: bool
    scale: PowerScale
    fine: list[ArchiveMember]
    broad: list[ArchiveMember]
    held_out: Floats  # estimates of some of the archive's soils, by fits that left out their sites
    reference: Floats  # the values of those soils
    disagreement: float  # of the fine members on those soils
    soils: int
    is_alike: bool = True  # known to be of the project's property and unit; no part of what is learned

    @property
    def skill(self) -> float:
        """R² on held-out sites, on the modelled scale."""
        if not len(self.reference):
            return np.nan
        target = self.scale.forward(self.reference)
        return float(1 - np.mean((self.scale.forward(self.held_out) - target) ** 2) / (target.var() or np.nan))

    @property
    def is_useful(self) -> bool:
        """Whether the archive's spectra predict its values. If not, it has no members."""
        return bool(self.fine)

    def as_tensors(self) -> Tensors:
        tensors = {name: np.asarray(value) for name, value in vars(self).items() if name not in ("fine", "broad")}
        for number, member in enumerate([*self.fine, *self.broad]):
            tensors |= {f"{number}.{name}": np.asarray(value) for name, value in vars(member).items()}
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> Self:
        def member(number: int) -> ArchiveMember:
            arrays = {field.name: tensors[f"{number}.{field.name}"] for field in fields(ArchiveMember)}
            return ArchiveMember(int(arrays.pop("view")), **arrays)

        members = [member(number) for number in range(sum(name.endswith(".view") for name in tensors))]
        return cls(
            bands=tensors["bands"],
            is_reflectance=bool(tensors["is_reflectance"]),
            scale=PowerScale(*tensors["scale"].tolist()),
            fine=members[: len(FINE)],
            broad=members[len(FINE) :],
            held_out=tensors["held_out"],
            reference=tensors["reference"],
            disagreement=float(tensors["disagreement"]),
            soils=int(tensors["soils"]),
        )


def fit_archive_model(
    bands: Floats, X: Floats, y: Floats, groups: Indices | None = None, sites: Indices | None = None
) -> ArchiveModel:
    """Fit the fine and broad members to X, which is on the shared `bands`.

    `groups`, such as profiles, share noise. `sites`, by default those, are held out to measure the skill.
    """
    if len(y) < FEWEST_SOILS or not np.ptp(y):
        return ArchiveModel(bands, True, PowerScale(0, 1, 0, 1), [], [], y[:0], y[:0], 0, len(y))
    groups = np.arange(len(y)) if groups is None else groups
    order = np.argsort(groups, kind="stable")
    X, y, groups, sites = X[order], y[order], groups[order], (groups if sites is None else sites)[order]
    scale, is_reflectance = PowerScale.of(y), looks_like_reflectance(X)
    target, view = scale.forward(y), viewer(bands)
    views = np.concatenate([view(X[at : at + BLOCK_ROWS], is_reflectance) for at in range(0, len(X), BLOCK_ROWS)], 1)

    rows = sampled_rows(len(y), CHECK_ROWS)
    estimates = _held_out(views[:, rows], target[rows], groups[rows], sites[rows])
    held_out = scale.back(estimates.mean(axis=0))
    model = ArchiveModel(bands, is_reflectance, scale, [], [], held_out, y[rows], disagreement(estimates), len(y))
    if not model.skill >= LEAST_SKILL:
        return model

    def fitted(designs: tuple[MemberDesign, ...], uncertainty: bool) -> list[ArchiveMember]:
        return [
            fit_member(design, views[design.view], target, groups, seed, uncertainty=uncertainty)
            for seed, design in enumerate(designs)
        ]

    return replace(model, fine=fitted(FINE, True), broad=fitted(BROAD, False))


def disagreement(estimates: Floats) -> float:
    """How far the members' estimates of a typical scan lie apart. They are (members, scans), on the modelled scale."""
    return float(np.median(estimates.std(axis=0)))


def _held_out(views: Floats, target: Floats, groups: Indices, sites: Indices) -> Floats:
    """(members, soils): estimates of smaller fine members, fitted in each fold. They err a little more."""
    estimates = np.empty((len(FINE), len(target)))
    largest = np.unique(sites, return_counts=True)[1].max()
    kept_whole = sites if largest <= len(sites) / 2 else groups if np.ptp(groups) else None
    for train, test in splits(assign_folds(len(target), CHECK_FOLDS, kept_whole)):
        mean = target[train].mean()
        for seed, design in enumerate(FINE):
            small = design._replace(centres=CHECK_CENTRES)
            member = fit_member(small, views[design.view, train], target[train] - mean, groups[train], seed)
            estimates[seed, test] = member.estimates(views[:, test]) + mean
    return estimates
