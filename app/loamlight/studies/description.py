"""Mean spectra and principal scores: a first look at a data set."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from loamlight.arrays import Floats
from loamlight.schemas.classes import Classes
from loamlight.schemas.exploration import MeanSpectra, MeanSpectrum
from loamlight.spectra import Spectra


def mean_spectra(spectra: Spectra, values: Floats, classes: Classes | None = None) -> MeanSpectra:
    """Average the spectra by class, or else in four equally large groups from the lowest values to the highest."""
    if classes:
        class_of = np.array([classes.of(value) for value in values], object)
        members = {name: np.flatnonzero(class_of == name) for name in classes.names}
    else:
        quarters = np.array_split(np.argsort(values, kind="stable"), 4)
        members = {f"quartile {number}": rows for number, rows in enumerate(quarters, 1)}
    groups = [
        MeanSpectrum(
            name=name, n=len(rows), mean_value=values[rows].mean(), values=spectra.values[rows].mean(0).tolist()
        )
        for name, rows in members.items()
        if len(rows)
    ]
    return MeanSpectra(wavelengths=spectra.wavelengths.tolist(), groups=groups)


def principal_scores(spectra: Spectra, components: int = 2) -> tuple[Floats, Floats]:
    """Scores of shape (samples, components), and each component's share of the variance."""
    centred = spectra.values - spectra.values.mean(axis=0)
    left, singular, _ = randomized_svd(centred, components, random_state=0)
    missing = components - len(singular)
    shares = singular**2 / (np.vdot(centred, centred) or 1)
    return np.pad(left * singular, ((0, 0), (0, missing))), np.pad(shares, (0, missing))
