"""The `auto` regressor. docs/auto.md explains the design and gives the evidence for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from loamlight.arrays import Floats, Indices, in_blocks
from loamlight.regressors.auto import scales
from loamlight.regressors.auto.base import ViewRegressor
from loamlight.regressors.auto.blend import blend_weights, stretch
from loamlight.regressors.auto.embedding import COMPONENTS, Embedding, embeddings
from loamlight.regressors.auto.process import LENGTHS, Modes, Process, fit_process, kernels
from loamlight.regressors.auto.scales import Scales
from loamlight.regressors.auto.views import VIEWS, SpectralView, Viewer, Viewing, looks_like_reflectance
from loamlight.regressors.base import NO_CONTEXT, Context
from loamlight.regressors.folds import sampled_rows, tuning_groups
from loamlight.spectra.region import VIS_NIR

LEAST_WEIGHT = 0.02  # as a share of the best member's; a lighter one would only slow prediction
MOST_SELECTION_LABELS = 250
MOST_CENTRES = 600
BLOCK_ROWS = 32  # few enough for the kernels to stay in the processor's cache
PROBES = 8


class BlendSize(NamedTuple):
    members: int
    components: int
    lengths: Floats  # tried in member selection


def _size_for(labels: int) -> BlendSize:
    """Size the blend. With many labels, a few fine members of one length scale do as well in a third of the time."""
    return BlendSize(6, 2 * COMPONENTS, LENGTHS[:1]) if labels > MOST_CENTRES else BlendSize(12, COMPONENTS, LENGTHS)


@dataclass
class Auto(ViewRegressor):
    """A blend of Gaussian processes, each on one region of one view of the spectra. It has no settings.

    X should be cleaned reflectance, with its `wavelengths` in the fit's context. docs/auto.md explains the method.
    """

    stores = (
        *("wavelengths_", "is_reflectance_", "viewing_", "views_", "projections_", "offsets_"),
        *("lengths_", "centres_", "alphas_", "biases_", "scales_", "weights_", "slope_", "intercept_", "chosen_"),
    )
    parts: ClassVar[dict[str, type]] = {"view": SpectralView, "viewing": Viewing}

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        pool = X if context.unlabeled is None else np.vstack([X, context.unlabeled])
        self.wavelengths_ = _nominal_wavelengths(X.shape[1]) if context.wavelengths is None else context.wavelengths
        self.is_reflectance_ = looks_like_reflectance(pool)
        self.viewing_ = Viewing.of(self.wavelengths_)
        prepare = partial(Candidates.of, self._viewer(), pool, len(y), self.is_reflectance_)
        candidates = (
            context.memo.once([X, pool, self.wavelengths_], prepare, Candidates.size(len(y)))
            if context.memo
            else prepare()
        )
        members, processes = _best_members(candidates, y, context.groups)

        held_out = _held_out(processes, y)
        self.weights_ = blend_weights(
            held_out, y, np.array([member.share for member in members]), tuning_groups(context.groups)
        )
        blended = np.einsum("mst,mt->s", held_out, self.weights_)
        self.slope_, self.intercept_ = stretch(blended, y)
        self.held_out_ = Scales.of(y).bounded(self.slope_ * blended + self.intercept_)
        self.scales_ = list(Scales.of(y))

        # Stacked, so that all members predict in a few array operations.
        self.views_ = np.array([member.view for member in members])
        self.projections_ = np.stack([member.projection for member in members])
        self.offsets_ = np.stack([member.offset for member in members])
        self.lengths_ = processes[0].lengths
        self.centres_ = np.stack([process.centres for process in processes])
        self.alphas_ = np.stack([process.alpha for process in processes], axis=1)
        self.biases_ = np.stack([process.bias for process in processes])

        self.probes_ = X[np.argsort(y)[(2 * np.arange(PROBES) + 1) * len(y) // (2 * PROBES)]]
        self.spread_, self.chosen_ = pool.std(axis=0), self._described(members)
        return self

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, self._checked_for_predict(X), BLOCK_ROWS)

    def _described(self, members: Sequence[Embedding]) -> dict[str, Any]:
        bands = self._viewer().wavelengths.round().tolist()
        described = [
            {
                "view": VIEWS[member.view].name,
                "start": bands[member.region][0],
                "end": bands[member.region][-1],
                "weight": weight,
            }
            for member, weight in zip(members, self.weights_.sum(axis=1).round(4).tolist(), strict=True)
        ]
        return {
            "members": sorted(described, key=lambda member: -member["weight"]),
            "target_scales": dict(zip(scales.NAMES, self.weights_.sum(axis=0).round(4).tolist(), strict=True)),
        }

    def _predict_block(self, X: Floats) -> Floats:
        views, target = self._viewer()(X, self.is_reflectance_), Scales(*self.scales_)
        points = views[self.views_] @ self.projections_ - self.offsets_[:, None]
        estimates = (kernels(points, self.centres_, self.lengths_) @ self.alphas_).sum(axis=0) + self.biases_[:, None]
        blended = np.einsum("mst,mt->s", target.back(estimates), self.weights_)
        return target.bounded(self.slope_ * blended + self.intercept_)


@dataclass(frozen=True, eq=False)
class Candidates:
    """The blend's candidate members with their kernels decomposed. They need no values, so a panel shares them."""

    views: Floats  # of the labeled rows
    embeddings: list[Embedding]
    rows: Indices
    kernels: list[Modes]

    @classmethod
    def of(cls, view: Viewer, pool: Floats, labeled: int, is_reflectance: bool) -> Self:
        views, rows = view(pool, is_reflectance), sampled_rows(labeled, MOST_SELECTION_LABELS)
        size, tried = _size_for(labeled), views[:, rows]
        candidates = list(embeddings(views, size.components))
        modes = [Modes.of(candidate(tried), lengths=size.lengths) for candidate in candidates]
        return cls(views[:, :labeled].copy(), candidates, rows, modes)

    @staticmethod
    def size(labeled: int) -> int:
        """Estimate the candidates' memory in bytes."""
        return 4_000_000 + 15_000 * labeled + 1_700 * min(labeled, MOST_SELECTION_LABELS) ** 2


def _best_members(candidates: Candidates, y: Floats, groups: Indices | None) -> tuple[list[Embedding], list[Process]]:
    """Select the best candidates, and fit them on all the labels."""
    random, targets, rows = np.random.default_rng(0), Scales.of(y).forward(y), candidates.rows
    trials = [fit_process(kernel, targets[rows], tuning_groups(groups, rows)) for kernel in candidates.kernels]
    shares = np.array([candidate.share for candidate in candidates.embeddings])
    weights = blend_weights(_held_out(trials, y), y[rows], shares, tuning_groups(groups, rows)).sum(axis=1)
    size = _size_for(len(y))
    best = np.argsort(-weights, kind="stable")[: size.members]
    best = best[weights[best] >= LEAST_WEIGHT * weights.max()]
    members = [candidates.embeddings[number] for number in best]
    if len(rows) == len(y):
        return members, [trials[number] for number in best]
    if len(y) <= MOST_CENTRES:
        exact = (Modes.of(member(candidates.views)) for member in members)
        return members, [fit_process(kernel, targets, tuning_groups(groups)) for kernel in exact]

    odds = 2 * y.var() + (y - y.mean()) ** 2 + 1e-300  # rare, extreme values need centres near them

    def refit(member: Embedding, lengths: Floats) -> Process:
        # Each member draws its own centres, so the blend averages out much of what they miss.
        points = member(candidates.views)
        centres = random.choice(points, MOST_CENTRES, replace=False, p=odds / odds.sum())
        return fit_process(Modes.of(points, centres, lengths), targets, tuning_groups(groups))

    # The best member tries each length scale, and the others take the one that served it.
    tried = [refit(members[0], length) for length in LENGTHS[:, None]]
    first = tried[((_held_out(tried, y) - y[:, None]) ** 2).mean(axis=1).min(axis=1).argmin()]
    return members, [first, *(refit(member, first.lengths) for member in members[1:])]


def _held_out(processes: Sequence[Process], y: Floats) -> Floats:
    """Stack the members' held-out estimates in the target's unit: (members, samples, scales)."""
    return Scales.of(y).back(np.stack([process.held_out for process in processes]))


def _nominal_wavelengths(bands: int) -> Floats:
    """Without wavelengths, take the columns for even bands over at most the VIS-NIR range."""
    return 400 + np.arange(bands) * min(VIS_NIR.view_step, 2050 / bands)
