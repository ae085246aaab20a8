"""Localise an archive's model with a project's labels, whose likelihood weighs four hypotheses about the archive."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from loamlight.arrays import Floats, Indices
from loamlight.regressors.auto.embedding import Embedding
from loamlight.regressors.auto.scales import Scales
from loamlight.regressors.auto.views import Viewing, viewer
from loamlight.regressors.borrowing.archive_model import ArchiveModel, disagreement
from loamlight.regressors.borrowing.bands import averaging
from loamlight.regressors.borrowing.hypothesis import Hypothesis, fit_hypothesis
from loamlight.regressors.borrowing.localised import KernelTerm, LocalisedModel
from loamlight.regressors.borrowing.member import halved, kernel
from loamlight.regressors.borrowing.scale import PowerScale

LOG_PRIORS = np.array([0, -3, -2.5, -3])  # as it is, in another unit, as a trend, unrelated
FEWEST_FOR_TREND = 5
UNIT_DOUBT = 3  # with fewer labels than that, some factor always fits, so another unit needs more evidence

# On an archive's own instrument its fine members disagree about as much as on its held-out sites; on another, more.
FAMILIAR, UNFAMILIAR = 1.25, 1.75  # times as much
UNALIKE = 0.75  # the highest confidence in an archive of another property, or of a unit that cannot be converted

# The first two hypotheses. Variances are shares of the archive's signal.
LOCAL, DISAGREEMENT = 0.018, 0.02
NOISES, AMPLITUDE = np.array([0.0013, 0.004, 0.012]), 30.0

# The last two, on the standardised root of the labels.
TREND = 0.6  # deviations of the labels for one of the archive's estimates
TREND_NOISES = np.logspace(-3, 0, 7)
TREND_LEFT_TO_AUTO = 0.3  # which knows the rest of the signal better than one local kernel does
LOCAL_LENGTH = 4.0  # twice that of the members


class Localisation(NamedTuple):
    model: LocalisedModel
    held_out: Floats
    relatedness: float  # 0 to 1: how far the labels bear the archive out
    confidence: float  # 0 to 1: that its fine detail holds for these scans and values
    evidence: float


class Project(NamedTuple):
    """The project's samples. The labeled rows come first in `pool` and `views`."""

    wavelengths: Floats
    pool: Floats
    views: Floats
    embeddings: list[Embedding]  # of each whole view
    y: Floats
    groups: Indices


def localise(archive: ArchiveModel, project: Project) -> Localisation:
    y, count = project.y, len(project.y)
    onto_shared, viewing = averaging(project.wavelengths, archive.bands), Viewing.of(archive.bands)
    views = viewer(archive.bands, viewing)(onto_shared(project.pool), archive.is_reflectance)
    fine, broad, local = _Fine(archive, views[:, :count]), _Broad(archive, views, count), _Local(project)

    factor = _unit_factor(archive.scale.back(fine.mean), y)
    scales = [archive.scale, archive.scale.divided(factor)]
    covariance = fine.covariance + LOCAL * local.covariance
    hypotheses = [
        fit_hypothesis(scale.forward(y), fine.mean, covariance, project.groups, NOISES, AMPLITUDE) for scale in scales
    ]
    trend_scale, trend, unrelated = _loose_hypotheses(archive, project, broad.mean, local.covariance)
    scales.append(trend_scale)
    hypotheses.append(trend)

    likelihoods = [fit.evidence + scale.log_slope(y) for fit, scale in zip(hypotheses, scales, strict=True)]
    evidence = LOG_PRIORS + np.array([*likelihoods, unrelated.evidence + trend_scale.log_slope(y)])
    if not archive.is_alike:
        evidence[:2] += LOG_PRIORS[1] * np.array([1, -1])  # the two hypotheses swap their priors
    elif count < FEWEST_FOR_TREND:
        evidence[1] -= UNIT_DOUBT
    weights = softmax(evidence)[:3] * [1, 1, 1 - TREND_LEFT_TO_AUTO] + 1e-300
    relatedness, weights = float(weights.sum()), weights / weights.sum()
    confidence = float(weights[:2].sum()) * _familiarity(archive, views) * (1 if archive.is_alike else UNALIKE)

    alphas = np.column_stack([hypothesis.alpha for hypothesis in hypotheses])
    model = LocalisedModel(
        bands=archive.bands,
        averaging=onto_shared,
        viewing=viewing,
        is_reflectance=archive.is_reflectance,
        shared_terms=fine.terms(alphas) + broad.terms(),
        project_terms=local.terms(alphas),
        biases=np.array([0, 0, broad.bias]),
        scales=np.array(scales, float),
        bounds=_bounds(archive, factor, confidence, y),
        weights=weights,
        factor=factor,
    )
    held_out = model.blended(np.column_stack([hypothesis.held_out for hypothesis in hypotheses]))
    return Localisation(model, held_out, relatedness, confidence, float(logsumexp(evidence)))


def _familiarity(archive: ArchiveModel, views: Floats) -> float:
    """Score from 0 to 1 whether the fine members agree on the project's scans as well as on the archive's."""
    found = disagreement(np.array([member.estimates(views) for member in archive.fine]))
    return float(np.interp(found / archive.disagreement, (FAMILIAR, UNFAMILIAR), (1, 0)))


def _bounds(archive: ArchiveModel, factor: float, confidence: float, y: Floats) -> Floats:
    """(2, hypotheses): the lowest and highest estimate. Only confidence takes them beyond the labels' range."""
    reference = archive.reference
    known = [np.append(reference, y), np.append(reference / factor, y), y if len(y) else reference]
    widest = np.array([(scales.lowest, scales.highest) for scales in map(Scales.of, known)], float).T
    if len(y) < FEWEST_FOR_TREND or not np.ptp(y):  # these labels have no range to speak of
        return widest
    labeled = np.array([[y.min()], [y.max()]])
    return np.asarray(labeled + confidence * (widest - labeled))


def _loose_hypotheses(
    archive: ArchiveModel, project: Project, trend: Floats, local: Floats
) -> tuple[PowerScale, Hypothesis, Hypothesis]:
    """Fit the archive as a trend and as unrelated, and return them after their scale. Few labels rule out both."""
    y, zeros = project.y, np.zeros(len(project.y))
    if len(y) < FEWEST_FOR_TREND or not np.ptp(y):
        ruled_out = Hypothesis(zeros, zeros, -np.inf)
        return archive.scale, ruled_out, ruled_out
    root, amplitudes = PowerScale.of(y, powers=(1 / 2,)), 1 / (1 - local.mean() + TREND_NOISES)
    related, unrelated = (
        fit_hypothesis(root.forward(y), mean, local, project.groups, TREND_NOISES, amplitudes)
        for mean in (trend, zeros)
    )
    return root, related, unrelated


class _Fine:
    """The fine members' mean estimate of the labeled scans, and its covariance."""

    def __init__(self, archive: ArchiveModel, views: Floats) -> None:
        self.members = archive.fine
        self.points = [halved(member.points(views)).astype(float) for member in self.members]  # as they are stored
        self.explained, estimates, left_open = [], [], []
        for member, points in zip(self.members, self.points, strict=True):
            to_centres = kernel(points, member.centres)
            estimates.append(to_centres @ member.alpha)
            self.explained.append(to_centres @ member.explained)
            left_open.append(kernel(points, points) - self.explained[-1] @ to_centres.T)
        self.mean = np.mean(estimates, axis=0)
        self.departures = np.array(estimates) - self.mean
        disagreement = self.departures.T @ self.departures / len(self.members)
        self.covariance = np.mean(left_open, axis=0) + DISAGREEMENT * disagreement

    def terms(self, alphas: Floats) -> list[KernelTerm]:
        """Write each corrected member as kernels to its centres and to the labels, so `explained` is not kept."""
        shares = np.array([1, 1, 0]) / len(self.members)  # the trend does not use them
        terms = []
        for at, member in enumerate(self.members):
            emphasis = 1 + DISAGREEMENT * self.departures[at] @ alphas
            on_centres = np.outer(member.alpha, emphasis) - self.explained[at].T @ alphas
            centres, weights = np.vstack([member.centres, halved(self.points[at])]), np.vstack([on_centres, alphas])
            terms.append(KernelTerm(member.view, member.projection, member.offset, centres, weights * shares))
        return terms


class _Broad:
    """The broad members' estimates, standardised over the project's pool, since their level means nothing there."""

    def __init__(self, archive: ArchiveModel, views: Floats, count: int) -> None:
        self.members = archive.broad
        estimates = np.array([member.estimates(views) for member in self.members])
        self.gains = TREND / len(self.members) / (estimates.std(axis=1) + 1e-6)
        trend = self.gains @ estimates[:, :count]
        self.bias = -float(trend.mean()) if count else 0.0
        self.mean = trend + self.bias

    def terms(self) -> list[KernelTerm]:
        return [
            KernelTerm(each.view, each.projection, each.offset, each.centres, np.outer(each.alpha, [0, 0, gain]))
            for each, gain in zip(self.members, self.gains, strict=True)
        ]


class _Local:
    """A smooth kernel on the project's own views, for what the archive cannot know."""

    def __init__(self, project: Project) -> None:
        self.embeddings, labeled = project.embeddings, project.views[:, : len(project.y)]
        self.points = [embedding(labeled) for embedding in self.embeddings]
        self.covariance = np.mean([kernel(points, points, LOCAL_LENGTH) for points in self.points], axis=0)

    def terms(self, alphas: Floats) -> list[KernelTerm]:
        weights = alphas * [LOCAL, LOCAL, 1] / len(self.points)
        return [
            KernelTerm(embedding.view, embedding.projection, embedding.offset, points, weights, LOCAL_LENGTH)
            for embedding, points in zip(self.embeddings, self.points, strict=True)
        ]


def _unit_factor(estimates: Floats, y: Floats) -> float:
    ours, theirs = float(y.sum()), float(estimates.sum())
    return theirs / ours if ours * theirs > 0 else 1.0
