"""What `auto` shares with the regressor that borrows."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.regressors.auto.views import Viewer, Viewing, viewer
from loamlight.regressors.base import Regressor
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.cleaning import cleaning

NUDGE = 1e-3


class ViewRegressor(Regressor):
    """A regressor that makes its own views of cleaned reflectance, and so has no coefficients to read."""

    most_unlabeled = 2000

    wavelengths_: Floats
    viewing_: Viewing
    probes_: Floats  # a few spectra at which its sensitivity is measured
    spread_: Floats  # each band's standard deviation

    def default_recipe(self, spectra: Spectra) -> Recipe:
        return cleaning(spectra)  # each view smooths for itself

    def importance(self) -> dict[str, Floats]:
        """How far the estimate moves, in the target's unit, per standard deviation of a narrow bump at each band."""
        coarse = self._viewer()
        bumps = np.exp(-(coarse.steps_to(self.wavelengths_) ** 2)) * self.spread_
        moves = np.array([self.predict(probe + NUDGE * bumps) - self.predict(probe[None]) for probe in self.probes_])
        sensitivity = np.sqrt(np.mean(moves**2, axis=0)) / NUDGE
        return {"sensitivity": np.interp(self.wavelengths_, coarse.wavelengths, sensitivity)}

    def _viewer(self) -> Viewer:
        return viewer(self.wavelengths_, self.viewing_)
