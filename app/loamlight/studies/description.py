"""Descriptive statistics, mean spectra and principal scores: a first look at a data set."""

from typing import Self

import numpy as np
from pydantic import BaseModel, Field
from scipy import stats
from sklearn.utils.extmath import randomized_svd

from loamlight.arrays import Floats
from loamlight.calibration.classes import Classes
from loamlight.spectra import Spectra


class Statistics(BaseModel):
    """A row of the carbon study's table 1."""

    set: str
    n: int
    min: float
    max: float
    mean: float
    median: float
    q1: float
    q3: float
    sd: float | None
    skewness: float | None
    kurtosis: float | None = Field(description="excess: 0 for a normal distribution")

    @classmethod
    def of(cls, name: str, values: Floats) -> Self:
        q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
        shaped = len(values) > 3 and np.ptp(values) > 1e-9 * np.abs(values).max()
        return cls(
            set=name,
            n=len(values),
            min=values.min(),
            max=values.max(),
            mean=values.mean(),
            median=median,
            q1=q1,
            q3=q3,
            sd=values.std(ddof=1) if len(values) > 1 else None,
            skewness=stats.skew(values, bias=False) if shaped else None,
            kurtosis=stats.kurtosis(values, bias=False) if shaped else None,
        )


class MeanSpectrum(BaseModel):
    name: str
    n: int
    mean_value: float
    values: list[float]


class MeanSpectra(BaseModel):
    wavelengths: list[float]
    groups: list[MeanSpectrum]


def mean_spectra(spectra: Spectra, values: Floats, classes: Classes | None = None) -> MeanSpectra:
    """By class, or else in four equally large groups from the lowest values to the highest."""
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
