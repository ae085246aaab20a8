"""The default method: Gaussian processes on several views of the spectra, blended."""

from loamlight.regressors.auto.regressor import Auto

__all__ = ["Auto"]
