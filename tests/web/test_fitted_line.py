import numpy as np
import pytest
from scipy import stats

from loamlight.studies.fitted_line import fitted_line

pytestmark = pytest.mark.slow


def test_the_band_is_the_confidence_interval_of_the_intercept_at_each_position():
    rng = np.random.default_rng(0)
    reference = rng.lognormal(size=12)
    estimates = 0.3 + 0.8 * reference + rng.normal(0, 0.2, 12)
    line = fitted_line(reference, estimates)

    assert (line.slope, line.intercept) == pytest.approx(stats.linregress(reference, estimates)[:2])
    assert (line.reference[0], line.reference[-1]) == (reference.min(), reference.max())
    for position, *band in zip(line.reference, line.lower, line.fitted, line.upper, strict=True):
        moved = stats.linregress(reference - position, estimates)
        assert band == pytest.approx(stats.t.ppf([0.025, 0.5, 0.975], 10, moved.intercept, moved.intercept_stderr))


@pytest.mark.parametrize("reference", [[1.0, 2.0], [2.0, 2.0, 2.0]])
def test_there_is_no_line_where_the_points_define_no_band(reference):
    assert fitted_line(np.array(reference), np.arange(float(len(reference)))) is None
