"""What the manual promises of every regressor."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from loamlight.calibration import KFold, Pools, calibrate, file
from loamlight.regressors import METHODS, Regressor, build
from tests.lab import files, ok
from tests.soils import as_json, made_up_soils

QUICK = {"rf": {"trees": 30, "max_features": 5}, "svr": {"cost": 10, "epsilon": 0.1}}


@pytest.mark.slow
@parametrize_with_checks([build(method, QUICK.get(method)) for method in METHODS])
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@dataclass(frozen=True)
class Line:
    coefficients: np.ndarray
    intercept: float


@dataclass
class AddedRidge(Regressor):
    penalty: float = 1e-3

    stores = ("line_", "chosen_")
    parts: ClassVar = {"line": Line}

    def fit(self, X, y, context=None):
        ridge = Ridge(self.penalty).fit(X, y)
        self.line_, self.chosen_ = Line(ridge.coef_, ridge.intercept_), {"penalty": self.penalty}
        return self

    def predict(self, X):
        return X @ self.line_.coefficients + self.line_.intercept


def test_an_added_method_is_trained_saved_served_and_imported(lab, monkeypatch):
    monkeypatch.setitem(METHODS, "ridge", AddedRidge)
    lab.stock(40, 40)
    lab.run(method="ridge", parameters={"penalty": 1e-4})
    content = lab.get("/v1/models/soc/versions/1/file").content
    assert file.from_bytes(content)[0].regressor.chosen() == {"penalty": 1e-4}

    ok(lab.post("/v1/models/copy/versions", files=files(model_safetensors=content)))
    spectra, carbon = made_up_soils(20, seed=5)
    results = ok(lab.post("/v1/models/copy/predictions", json=as_json(spectra)))["predictions"]
    assert np.corrcoef([result["value"] for result in results], carbon)[0, 1] > 0.9
    assert lab.get("/v1/models/copy/report").is_success


def test_a_part_that_a_method_does_not_name_is_explained(monkeypatch):
    monkeypatch.setitem(METHODS, "ridge", AddedRidge)
    monkeypatch.setattr(AddedRidge, "parts", {})
    calibration, _ = calibrate(Pools.of(*made_up_soils(20)), "ridge", validation=KFold(folds=2))
    with pytest.raises(TypeError, match="cannot hold a Line"):
        file.to_bytes(calibration)
