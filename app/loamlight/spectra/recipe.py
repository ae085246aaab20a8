"""Recipes: steps in order, by preset name or as a list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, TypeAdapter

from loamlight.arrays import Floats
from loamlight.errors import InputError, validated
from loamlight.spectra.steps import (
    Absorbance,
    BandSelection,
    ContinuumRemoval,
    FractionalDerivative,
    MaskBands,
    Resample,
    SavitzkyGolay,
    ScatterCorrection,
    SpliceCorrection,
    Step,
    Trim,
)
from loamlight.spectra.value import Spectra

Preset = Literal["soil_carbon", "soil_salinity", "canopy_nitrogen"]

PRESETS: dict[Preset, tuple[Step, ...]] = {
    "soil_carbon": (Trim(start=400, end=2450), SavitzkyGolay(window=9, order=2), Resample(spacing=3)),
    "soil_salinity": (
        Trim(start=400, end=2400),
        SavitzkyGolay(window=5, order=2),
        Absorbance(),
        FractionalDerivative(order=1.5),
    ),
    "canopy_nitrogen": (
        Trim(start=400, end=2350),
        MaskBands(start=1340, end=1460),
        MaskBands(start=1790, end=1980),
        SavitzkyGolay(window=11, order=2),
    ),
}

RecipeSpec = Annotated[
    Annotated[Preset, Tag("preset")] | Annotated[list[Step], Field(max_length=50), Tag("steps")],
    Discriminator(lambda spec: "preset" if isinstance(spec, str) else "steps"),
]
_SPEC: TypeAdapter[RecipeSpec] = TypeAdapter(RecipeSpec)


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        for position, step in enumerate(self.steps):
            for earlier in self.steps[:position]:
                if isinstance(step, Absorbance | ContinuumRemoval) and not earlier.keeps_reflectance:
                    raise InputError(f"The step {step.step} needs reflectance; put it before {earlier.step}.")
                if isinstance(step, SpliceCorrection) and isinstance(earlier, SavitzkyGolay | FractionalDerivative):
                    raise InputError(f"The step {earlier.step} smears the splices; put splice before it.")

    @classmethod
    def of(cls, spec: "RecipeLike") -> "Recipe":
        """From a preset's name, or steps as objects or as their JSON."""
        if isinstance(spec, Recipe):
            return spec
        parsed = validated(_SPEC, spec, "recipe")
        return cls(PRESETS[parsed] if isinstance(parsed, str) else tuple(parsed))

    def then(self, *steps: Step) -> Self:
        return type(self)((*self.steps, *steps))

    @property
    def learns(self) -> bool:
        """Whether a step depends on the calibration spectra, and so must be refitted in each fold."""
        return any(isinstance(step, ScatterCorrection) and not step.reference for step in self.steps)

    def fit(self, spectra: Spectra) -> Self:
        """A copy whose steps hold what they learn from these spectra."""
        if not self.learns:
            return self
        fitted = []
        for step in self.steps:
            fitted.append(step.fit(spectra))
            spectra = fitted[-1].apply(spectra)
        return type(self)(tuple(fitted))

    def apply(self, spectra: Spectra) -> Spectra:
        if not self.steps:
            return spectra
        steps, results = self.fit(spectra).steps, []
        for block in spectra.blocks():
            for step in steps:
                block = step.apply(block)
            results.append(block)
        return Spectra.stack(results)

    def needed_bands(self, wavelengths: Floats) -> Floats:
        """The bands that outlast the leading trims and masks. A scan need not cover the others."""
        for step in self.steps:
            if not isinstance(step, BandSelection):
                break
            wavelengths = wavelengths[step.keeps(wavelengths)]
        return wavelengths


RecipeLike = Recipe | str | Sequence[Step | Mapping[str, Any]]
