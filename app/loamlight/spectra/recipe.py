"""Recipes: steps in order, by preset name or as a list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, TypeAdapter

from loamlight.arrays import Floats
from loamlight.errors import InputError, TooLargeError, validated
from loamlight.spectra.steps import (
    Absorbance,
    BandSelection,
    ContinuumRemoval,
    FractionalDerivative,
    MaskBands,
    Resample,
    SavitzkyGolay,
    SpliceCorrection,
    Step,
    Trim,
)
from loamlight.spectra.value import Spectra

FEW_ROWS = 100
MOST_VALUES = 150_000_000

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
    """Preprocessing steps, in the order in which they are applied. Build one with `Recipe.of`."""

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
        """Build a recipe.

        Args:
            spec: A key of `PRESETS`, or a list of steps, each as an object or as its JSON, such as `{"step": "snv"}`.

        Raises:
            InputError: A preset, step or field is unknown or out of range, or the steps are in an impossible order.
        """
        if isinstance(spec, Recipe):
            return spec
        parsed = validated(_SPEC, spec, "recipe")
        if isinstance(parsed, str):
            return cls(PRESETS[parsed])
        for position, step in enumerate(parsed):
            # Only reflectance can be scaled. A shift of absorbance does the same.
            if isinstance(step, SpliceCorrection) and not all(
                earlier.keeps_reflectance for earlier in parsed[:position]
            ):
                parsed[position] = step.model_copy(update={"mode": "shift"})
        return cls(tuple(parsed))

    def then(self, *steps: Step) -> Self:
        """A copy with these steps added at the end."""
        return type(self)((*self.steps, *steps))

    @property
    def learns(self) -> bool:
        """Whether a step depends on the calibration spectra, and so must be refitted in each fold."""
        return any(step.learns for step in self.steps)

    def fit(self, spectra: Spectra) -> Self:
        """A copy whose steps hold what they learn from these spectra."""
        if not self.learns:
            return self
        fitted = []
        for step in self.steps:
            fitted.append(step.fit(spectra))
            spectra = _apply(fitted[-1:], spectra)
        return type(self)(tuple(fitted))

    def apply(self, spectra: Spectra) -> Spectra:
        """Preprocess spectra. A step that learns, and was not fitted before, is fitted to these.

        Args:
            spectra: Reflectance as a fraction, (rows, bands).

        Returns:
            The same rows on the bands that the steps leave, with the steps' remarks in `notes`.

        Raises:
            InputError: A step does not fit these bands, as when a trim leaves fewer than two.
            TooLargeError: Resampling would give more than `MOST_VALUES` values.
        """
        return _apply(self.fit(spectra).steps, spectra) if self.steps else spectra

    def settled(self, spectra: Spectra) -> Self:
        """A copy that spells out what each step would choose on this grid, as a model file needs."""
        stages = _stages(self.steps, spectra[:1])
        return type(self)(tuple(step.settled(stage) for step, stage in zip(self.steps, stages, strict=False)))

    def needed_bands(self, wavelengths: Floats) -> Floats:
        """The bands that outlast the leading trims and masks. A scan need not cover the others."""
        for step in self.steps:
            if not isinstance(step, BandSelection):
                break
            wavelengths = wavelengths[step.keeps(wavelengths)]
        return wavelengths


def _apply(steps: Sequence[Step], spectra: Spectra) -> Spectra:
    widest, results = len(spectra.wavelengths), []
    if len(spectra) > FEW_ROWS:  # resampling can multiply the bands
        widest = max(len(stage.wavelengths) for stage in _stages(steps, spectra[:1]))
        if len(spectra) * widest > max(MOST_VALUES, spectra.values.size):
            raise TooLargeError(
                f"The recipe spreads {len(spectra):,} spectra over {widest:,} bands, past the limit of"
                f" {MOST_VALUES:,} values; resample to a wider spacing."
            )
    for block in spectra.blocks(widest):
        for step in steps:
            block = step.apply(block)
        results.append(block)
    return Spectra.stack(results)


def _stages(steps: Sequence[Step], spectra: Spectra) -> Iterator[Spectra]:
    return accumulate(steps, lambda stage, step: step.apply(stage), initial=spectra)


RecipeLike = Recipe | str | Sequence[Step | Mapping[str, Any]]
