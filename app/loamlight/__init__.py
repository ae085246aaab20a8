"""Soil and plant properties from VIS-NIR spectra, with few laboratory analyses."""

from importlib.metadata import version

__version__ = version("loamlight")
