"""Co-LSSVMR: an RBF and an RBF4 LS-SVM label unlabeled samples for each other.

Steps are numbered as in section 2.2 of "Improving Spectral Estimation of Soil Organic Carbon Content through
Semi-Supervised Regression".
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats, Indices
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.co_learner import CoLearner
from loamlight.regressors.folds import tuning_groups
from loamlight.regressors.kernels import Kernel, KernelMachine, KernelName, Pairs, Positive, autoscaling
from loamlight.regressors.lssvmr import fit_dual, tune

KERNELS: tuple[KernelName, KernelName] = ("rbf", "rbf4")
OneOrPair = Positive | tuple[Positive, Positive]
Round = dict[str, Any]


@dataclass
class CoLSSVMR(KernelMachine):
    """Two co-trained LS-SVMs, which also learn from the `unlabeled` spectra of the fit's context.

    Args:
        gamma: As in `LSSVMR`: one value, or one for each regressor. Left out, it is tuned.
        sigma2: The same for the kernels' widths.
        criterion: The error by which each regressor's round is chosen.
        retune_every: The number of rounds between tunings. With 0 they are tuned once, on the true labels.
    """

    gamma: OneOrPair | None = None
    sigma2: OneOrPair | None = None
    criterion: Literal["rmsec", "rmsecv"] = "rmsec"
    retune_every: Annotated[int, Field(ge=0, le=1000)] = 0

    most_labels = 2_000
    most_unlabeled = 400

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        self.centre_, self.scale_ = autoscaling(X)
        unlabeled = X[:0] if context.unlabeled is None else context.unlabeled
        X_validation, y_validation = context.validation or (X[:0], y[:0])
        scaled = (np.vstack([X, unlabeled, X_validation]) - self.centre_) / self.scale_
        ids = context.unlabeled_ids or [str(row) for row in range(len(unlabeled))]
        learners, self.trace_ = self._learn(scaled, y, list(ids), y_validation, context.groups)

        # (8) Each regressor keeps its best round, which may be round 0.
        histories = [[state for state in self.trace_ if state["regressor"] == name] for name in KERNELS]
        self.selected_ = [min(history, key=lambda state: state[self.criterion]) for history in histories]
        tuned = {name: [state[name] for state in self.selected_] for name in ("gamma", "sigma2")}
        self.chosen_ = {**tuned, "criterion": self.criterion, "retune_every": self.retune_every}
        self.labels_ = y
        return self._average(scaled, self.selected_, [(learner.rows, learner.targets) for learner in learners])

    def _average(self, scaled: Floats, states: list[Round], learned: list[tuple[list[int], list[float]]]) -> Self:
        """(9) The estimate is the mean of the two, each refitted on the rows and targets that it had in its state."""
        kernels = [Kernel(state["regressor"], state["sigma2"]) for state in states]
        alphas, biases, used = np.zeros((2, len(scaled))), np.zeros(2), np.zeros(len(scaled), bool)
        for which, (state, (rows, targets)) in enumerate(zip(states, learned, strict=True)):
            taken = rows[: len(self.labels_) + state["unlabeled_used"]]
            labels = np.array(targets[: len(taken)])
            biases[which], alphas[which, taken] = fit_dual(kernels[which], state["gamma"], scaled[taken], labels)
            used[taken] = True
        self._keep(kernels, scaled[used], alphas[:, used] / 2, biases.mean())
        return self

    def _learn(
        self, scaled: Floats, y: Floats, ids: list[str], y_validation: Floats, groups: Indices | None
    ) -> tuple[list[CoLearner], list[Round]]:
        pairs, candidates = Pairs.within(scaled), len(y) + np.arange(len(ids))

        if groups is not None:  # an unlabeled sample is a group of its own
            groups = np.concatenate([groups, groups.max() + 1 + np.arange(len(ids))])

        def started(which: int, rows: list[int], targets: list[float]) -> CoLearner:
            kernel, gamma = self._tuned(which, scaled[rows], np.array(targets), tuning_groups(groups, np.array(rows)))
            return CoLearner(pairs, kernel, gamma, rows, targets, candidates)

        # (1, 2) Both regressors start from the labeled samples.
        learners = [started(which, list(range(len(y))), y.tolist()) for which in (0, 1)]
        remaining = np.ones(len(ids), bool)
        offers: dict[int, tuple[int, float]] = {}
        trace: list[Round] = []
        for number in range(len(ids) + 1):
            # (3, 6) Estimate the pool anew.
            estimates = [learner.estimates() for learner in learners]
            for which, learner in enumerate(learners):
                errors = estimates[which][len(y) + len(ids) :] - y_validation
                added = offers.get(which)
                trace.append(
                    {
                        "round": number,
                        "regressor": KERNELS[which],
                        "added": ids[added[0]] if added else None,
                        "label": added[1] if added else None,
                        "unlabeled_used": len(learner.rows) - len(y),
                        "rmsec": learner.rmsec(),
                        "rmsecv": learner.rmsecv(),
                        "rmsev": float(np.sqrt(np.mean(errors**2))) if errors.size else None,
                        "gamma": learner.gamma,
                        "sigma2": learner.kernel.sigma2,
                    }
                )
            # (4, 5) Each offers the other the sample that most lowers its own RMSECV.
            offers = {}
            for teacher in (1, 0):
                if (pool := np.flatnonzero(remaining)).size:
                    after = learners[teacher].rmsecv_with_each(pool)
                    if after.min() < learners[teacher].rmsecv():
                        best = int(pool[after.argmin()])
                        remaining[best] = False
                        offers[1 - teacher] = (best, float(estimates[teacher][candidates[best]]))
            # (7) Stop when neither training set changes.
            if not offers:
                break
            for which, offer in offers.items():
                learners[which].accept(*offer)
            if self.retune_every and (number + 1) % self.retune_every == 0:
                learners = [started(which, learner.rows, learner.targets) for which, learner in enumerate(learners)]
        return learners, trace

    def _tuned(self, which: int, scaled: Floats, targets: Floats, groups: Indices | None) -> tuple[Kernel, float]:
        gamma, sigma2 = (
            given[which] if isinstance(given, tuple | list) else given for given in (self.gamma, self.sigma2)
        )
        return tune(scaled, targets, [KERNELS[which]], gamma, sigma2, groups=groups)

    def supervised(self) -> Regressor:
        """The study's LSSVMR: the mean of both regressors in round 0."""
        start = CoLSSVMR()
        start.centre_, start.scale_, start.labels_ = self.centre_, self.scale_, self.labels_
        labeled = (list(range(len(self.labels_))), self.labels_.tolist())
        return start._average(self.support_, self.trace_[:2], [labeled, labeled])

    def details(self) -> dict[str, Any]:
        return {
            "selected_round": {state["regressor"]: state["round"] for state in self.selected_},
            "unlabeled_used": {state["regressor"]: state["unlabeled_used"] for state in self.selected_},
            "trace": self.trace_,
        }
