"""Random forest, grown by scikit-learn and kept as flat arrays, which need no pickle and predict one row quickly."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from loamlight.arrays import Floats, Indices, in_blocks
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.folds import assign_folds, sampled_rows, tuning_groups
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.cleaning import filtered

SETTINGS: dict[str, dict[str, Any]] = {
    "default": {"trees": 300, "max_features": None, "min_samples_split": 3},
    # R's randomForest with ntree = 500, mtry = 2 and nodesize = 2
    "salinity_study": {"trees": 500, "max_features": 2, "min_samples_split": 3},
}
TUNING_TREES = 40
MOST_TUNING_LABELS = 500
BLOCK_ROWS = 256


@dataclass
class Forest(Regressor):
    """A random forest.

    Args:
        settings: A named set of values for the parameters that are left out.
        trees: How many trees are grown.
        max_features: How many bands are tried at each split. By default it is tuned.
        min_samples_split: The fewest samples in a node that may be split.
        seed: Of the random choices.
    """

    settings: Literal["default", "salinity_study"] = "default"
    trees: Annotated[int, Field(ge=30, le=2000)] | None = None
    max_features: Annotated[int, Field(ge=1)] | Literal["sqrt"] | None = None
    min_samples_split: Annotated[int, Field(ge=2, le=10_000)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    stores = ("scale_", "roots_", "children_", "bands_", "thresholds_", "values_", "depth_", "chosen_")

    def fits_at_once(self, samples: int, bands: int) -> int:
        """One, since scikit-learn grows its trees side by side."""
        return 1

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        given = {name: getattr(self, name) or usual for name, usual in SETTINGS[self.settings].items()}
        # scikit-learn will not split values less than 1e-7 apart, as derivatives often are.
        self.scale_: Floats = np.exp2(-np.frexp(np.ptp(X, axis=0))[1].clip(-100, 100).astype(float))
        X = X * self.scale_
        root = int(np.sqrt(X.shape[1]))
        if given["max_features"] is None:
            rows = sampled_rows(len(y), MOST_TUNING_LABELS)

            def error(features: int) -> float:
                trial = self._forest(TUNING_TREES, min(features, X.shape[1]), given["min_samples_split"])
                estimates = _held_out(trial, X[rows], y[rows], tuning_groups(context.groups, rows))
                return float(np.mean((estimates - y[rows]) ** 2))

            given["max_features"] = min((root, 2 * root, 4 * root), key=error)
        given["max_features"] = root if given["max_features"] == "sqrt" else min(given["max_features"], X.shape[1])

        forest = self._forest(given["trees"], given["max_features"], given["min_samples_split"]).fit(X, y)
        self.chosen_ = {**given, "seed": self.seed}
        self.out_of_bag_: Floats = forest.oob_prediction_
        self.importance_: Floats = forest.feature_importances_
        self._flatten([estimator.tree_ for estimator in forest.estimators_])
        return self

    def _forest(self, trees: int, features: int, smallest_split: int) -> RandomForestRegressor:
        return RandomForestRegressor(
            trees, max_features=features, min_samples_split=smallest_split, oob_score=True, random_state=self.seed
        )

    def _flatten(self, trees: list[Any]) -> None:
        """Number all nodes in one sequence. A leaf is its own child, so all trees take the same number of steps."""
        sizes = [tree.node_count for tree in trees]
        self.roots_: Indices = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        shifted = children + np.repeat(self.roots_, sizes)[:, None]
        self.children_ = np.where(children < 0, np.arange(len(children))[:, None], shifted).astype(np.int32).ravel()
        self.bands_ = np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32)
        self.thresholds_: Floats = np.concatenate([tree.threshold for tree in trees])
        self.values_: Floats = np.concatenate([tree.value.ravel() for tree in trees])
        self.depth_ = int(max(tree.max_depth for tree in trees))

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, self._checked_for_predict(X), BLOCK_ROWS)

    def _predict_block(self, X: Floats) -> Floats:
        # As in scikit-learn, inputs are rounded to float32 and thresholds are not.
        rows = (X * self.scale_).clip(-1e38, 1e38).astype(np.float32)
        offsets, nodes = np.arange(len(rows))[:, None] * rows.shape[1], self.roots_[None]
        for _ in range(min(self.depth_, len(self.values_))):
            goes_right = rows.take(offsets + self.bands_.take(nodes)) > self.thresholds_.take(nodes)
            nodes = self.children_.take(2 * nodes + goes_right)
        return np.asarray(self.values_.take(nodes).mean(axis=1))

    def importance(self) -> dict[str, Floats]:
        return {"forest_importance": self.importance_}

    def default_recipe(self, spectra: Spectra) -> Recipe:
        """A tree sees one band at a time, so it needs the baseline taken away."""
        return filtered(spectra, width_nm=24, absorbance=True, derivative=1)


def _held_out(forest: RandomForestRegressor, X: Floats, y: Floats, groups: Indices | None) -> Floats:
    """Estimate each sample out of bag, or in three folds if its group would still be in the bag."""
    if groups is None:
        return np.asarray(forest.fit(X, y).oob_prediction_)
    folds = PredefinedSplit(assign_folds(len(y), 3, groups))
    return np.asarray(cross_val_predict(forest.set_params(oob_score=False), X, y, cv=folds))
