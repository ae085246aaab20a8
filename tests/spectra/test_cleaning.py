import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loamlight.spectra import Spectra, grid
from loamlight.spectra.cleaning import cleaning, filtered

FULL_RANGE = np.arange(350.0, 2501)


def soils(wavelengths=FULL_RANGE, noisy=(), noise=1e-4, splices=()):
    """Spectra with deep water features, and nothing but noise in the `noisy` ranges."""
    random = np.random.default_rng(0)
    water = np.exp(-(((wavelengths - np.array([[1410], [1910]])) / 25) ** 2)).sum(axis=0)
    values = random.uniform(0.3, 0.6, (12, 1)) * (1 - 0.6 * water) + random.normal(0, noise, (12, len(wavelengths)))
    for start, end in noisy:
        inside = (wavelengths >= start) & (wavelengths <= end)
        values[:, inside] = random.normal(0, 50, (12, inside.sum()))
    return Spectra.of(wavelengths, values, splices=splices)


def kept(spectra):
    return grid.describe(cleaning(spectra).apply(spectra).wavelengths)


@pytest.mark.parametrize("spacing", [1, 5, 10])
def test_real_water_features_stay(spacing):
    assert kept(soils(FULL_RANGE[::spacing])) == "400-2450 nm"


def test_water_bands_stay_when_the_whole_spectrum_is_as_noisy():
    assert kept(soils(noise=0.02)) == "400-2450 nm"


def test_field_spectra_lose_their_water_vapour_bands():
    assert kept(soils(noisy=[(1360, 1410), (1810, 1940)])) == "400-1339, 1461-1789, 1981-2349 nm"


def test_a_noisy_far_end_goes_alone():
    assert kept(soils(noisy=[(2400, 2500)])) == "400-2349 nm"


def test_a_step_across_a_gap_is_not_noise():
    wavelengths = np.concatenate([np.arange(400.0, 1360, 10), np.arange(1460.0, 1800, 10), np.arange(1960.0, 2460, 10)])
    spectra = soils(wavelengths)
    spectra = spectra.with_values(spectra.values + 0.2 * (wavelengths > 1400) - 0.3 * (wavelengths > 1900))
    assert kept(spectra) == "400-1350, 1460-1790, 1960-2450 nm"


def test_stray_bands_go():
    assert kept(soils(np.concatenate([np.arange(400.0, 1001), [1200, 1201]]))) == "400-1000 nm"


def test_a_range_mostly_outside_vis_nir_is_not_trimmed():
    assert kept(soils(np.arange(2000.0, 3101, 10))) == "2000-3100 nm"


def test_splices_are_mended_only_if_every_scan_states_them():
    stated = soils(splices=(1000, 1800))
    assert cleaning(stated).steps[-1].step == "splice"
    assert "splice" not in [step.step for step in cleaning(Spectra.stack([stated, soils()])).steps]


@given(
    start=st.floats(300, 2400),
    steps=st.lists(st.tuples(st.sampled_from([0.5, 1, 3.3, 10, 40, 200]), st.integers(1, 40)), min_size=1, max_size=4),
    derivative=st.integers(0, 1),
)
@settings(max_examples=150, derandomize=True, deadline=None)
def test_any_grid_can_be_filtered(start, steps, derivative):
    spectra = soils(start + np.cumsum([0, *(step for step, count in steps for _ in range(count))]))
    result = filtered(spectra, width_nm=24, absorbance=True, derivative=derivative).apply(spectra)
    assert result.values.size
    assert np.isfinite(result.values).all()
