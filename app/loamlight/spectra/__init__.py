"""Spectra and their preprocessing."""

from loamlight.spectra.recipe import PRESETS, Recipe, RecipeLike, RecipeSpec
from loamlight.spectra.value import Spectra

__all__ = ["PRESETS", "Recipe", "RecipeLike", "RecipeSpec", "Spectra"]
