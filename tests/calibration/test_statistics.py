import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from loamlight.calibration import sampling
from loamlight.calibration.metrics import rpd_category, score
from loamlight.calibration.outliers import robpca
from loamlight.schemas.classes import NAMED_CLASSES
from tests import definitions

seeds = st.integers(0, 2**32 - 1)


@given(seed=seeds, rows=st.integers(2, 60), count=st.integers(1, 60), block=st.sampled_from([2, 7, 256]))
def test_kennard_stone_equals_the_textbook(seed, rows, count, block):
    X = np.random.default_rng(seed).normal(size=(rows, 4))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "BLOCK_ROWS", block)
        assert sampling.kennard_stone(X, count).tolist() == definitions.kennard_stone(X)[:count]


def test_kennard_stone_takes_each_of_identical_rows_once():
    assert sorted(sampling.kennard_stone(np.ones((7, 3)))) == list(range(7))


@given(seeds)
def test_scores_equal_other_libraries(seed):
    reference, noise = np.random.default_rng(seed).normal(size=(2, 30))
    predicted = 0.8 * reference + noise + 1
    line, error = stats.linregress(reference, predicted), metrics.root_mean_squared_error(reference, predicted)
    assert score(predicted, reference).model_dump(exclude={"rpd_category"}) == pytest.approx(
        {
            "n": 30,
            "rmse": error,
            "r2": metrics.r2_score(reference, predicted),
            "squared_correlation": line.rvalue**2,
            "bias": predicted.mean() - reference.mean(),
            "sep": stats.tstd(predicted - reference),
            "slope": line.slope,
            "intercept": line.intercept,
            "rpd": stats.tstd(reference) / error,
            "rpiq": stats.iqr(reference) / error,
        }
    )


def test_one_sample_defines_few_scores():
    assert score(np.array([2.0]), np.array([1.0])).model_dump(exclude_none=True) == {"n": 1, "rmse": 1, "bias": 1}


def test_category_and_class_boundaries():
    assert "".join(map(rpd_category, (2.5, 2.49, 2, 1.8, 1.79, 1.4, 1.01, 1))) == "ABBCDEEF"
    salinity = NAMED_CLASSES["usda_salinity"]
    assert [salinity.of(ec) for ec in (1.99, 2, 20)] == ["non-saline", "very slightly saline", "strongly saline"]


@pytest.mark.parametrize("bands", [20, 400])
def test_robpca_finds_a_cluster_that_would_capture_plain_pca(bands):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(bands, 3))).Q.T
    scores = rng.normal(size=(200, 3)) * [3, 2, 0]
    scores[:30] += [20, 0, 30]
    X = scores @ axes + rng.normal(0, 0.05, (200, bands))
    found = robpca(X, 2, seed=1)
    assert found.outliers[:30].all()
    assert found.outliers[30:].sum() <= 2
    assert np.corrcoef(found.score_distance[30:], np.hypot(scores[30:, 0] / 3, scores[30:, 1] / 2))[0, 1] > 0.97
    np.testing.assert_array_equal(robpca(X, 2, seed=1).score_distance, found.score_distance)
