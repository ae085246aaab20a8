"""Quick questions about a data set, answered without a job. Plots get a sample of a large one."""

from typing import Literal

import numpy as np

from loamlight.calibration.sampling import kennard_stone
from loamlight.calibration.suggestions import MOST_CANDIDATES, MOST_LABELED, suggest
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.lab.datasets import properties, scans
from loamlight.lab.datasets.selection import SelectedSample, Selection, some
from loamlight.schemas.classes import Classes, in_unit
from loamlight.schemas.exploration import (
    Description,
    MeanSpectra,
    PlottedSample,
    PlottedScores,
    PlottedSpectra,
    SplitView,
    Suggestions,
)
from loamlight.spectra import Recipe
from loamlight.spectra.cleaning import filtered
from loamlight.spectra.region import region_of, wavenumbers
from loamlight.studies.description import mean_spectra, principal_scores
from loamlight.studies.reference_values import histogram, statistics

MOST_SPLIT_PAIRS = 10**8  # samples x those chosen
MOST_SCORED = 2_000
MOST_PLOTTED_BANDS = 550


def suggestions(selection: Selection, count: int) -> Suggestions:
    labeled, unlabeled = selection.labeled, selection.unlabeled
    if not unlabeled:
        raise InputError("Every sample has been analysed for this property; upload more scans to choose from.")
    candidates, known = some(unlabeled, MOST_CANDIDATES), some(labeled, MOST_LABELED)  # it would use no more
    rows = suggest(selection.spectra(candidates), count, selection.spectra(known))
    notes = []
    if selection.measured is None and (others := properties.of_dataset(selection.db, selection.dataset)):
        notes.append(f"This property has no values yet. The data set's properties are: {listed(others)}.")
    ids = [candidates[row].name for row in rows]
    return Suggestions(sample_ids=ids, labeled=len(labeled), unlabeled=len(unlabeled), notes=notes)


def split(selection: Selection, members: list[SelectedSample], count: int, recipe: Recipe) -> SplitView:
    if len(members) * min(count, len(members)) > MOST_SPLIT_PAIRS:
        most = MOST_SPLIT_PAIRS // len(members)
        raise TooLargeError(f"Of {len(members)} samples, this route ranks at most {most}; ask for a smaller share.")
    order = kennard_stone(recipe.apply(selection.spectra(members)).values, count).tolist()
    rest = sorted(set(range(len(members))) - set(order))
    return SplitView(calibration=[members[row].name for row in order], validation=[members[row].name for row in rest])


def describe(selection: Selection, fraction: float | None, recipe: Recipe) -> Description:
    labels = selection.labels()
    if not len(labels) or selection.measured is None:
        raise InputError("No scanned sample has a value of this property; add reference values.")
    sets = {"whole": labels.values}
    if fraction:
        parts = split(selection, selection.labeled, round(fraction * len(labels)), recipe)
        value_of = dict(zip(labels.ids, labels.values, strict=True))
        sets |= {name: np.array([value_of[sample] for sample in ids]) for name, ids in parts}
    counts, edges = histogram(labels.values)
    return Description(
        property=selection.measured.name,
        label=selection.measured.label or selection.measured.name,
        unit=selection.measured.unit,
        rows=[statistics(name, values) for name, values in sets.items() if len(values)],
        histogram_edges=edges.tolist(),
        histogram_counts=counts.tolist(),
    )


def grouped_means(selection: Selection, by: Literal["quartile", "class"], recipe: Recipe) -> MeanSpectra:
    classes, members = _classes(selection), selection.labeled
    if by == "class" and classes is None:
        raise InputError("This property has no classes; give it some in its settings, or group by quartile.")
    if not members:
        raise InputError("No scanned sample has a value of this property; add reference values.")
    values = np.array([member.value for member in members])
    spectra, region = recipe.apply(selection.spectra(members)), region_of(scans.grid_of(selection.dataset))
    means = mean_spectra(spectra, values, classes if by == "class" else None)
    return means.model_copy(update={"region": region.name, "wavenumbers": wavenumbers(spectra.wavelengths, region)})


def plotted_spectra(selection: Selection, recipe: Recipe, most: int) -> PlottedSpectra:
    members = _mostly_labeled(selection, most)
    spectra, region = recipe.apply(selection.spectra(members)), region_of(scans.grid_of(selection.dataset))
    stride = -(-len(spectra.wavelengths) // MOST_PLOTTED_BANDS)
    runs = [np.arange(run.start, run.stop, stride) for run in spectra.segments]
    bands = np.concatenate(runs)
    return PlottedSpectra(
        total=len(selection.members),
        region=region.name,
        wavelengths=spectra.wavelengths[bands].tolist(),
        wavenumbers=wavenumbers(spectra.wavelengths[bands], region),
        gaps_before=np.cumsum([len(run) for run in runs[:-1]]).tolist(),
        samples=_plotted(selection, members, spectra.values[:, bands].tolist()),
        notes=list(spectra.notes),
    )


def plotted_scores(selection: Selection) -> PlottedScores:
    members = _mostly_labeled(selection, MOST_SCORED)
    spectra = selection.spectra(members)
    scores, explained = principal_scores(filtered(spectra, width_nm=30).apply(spectra))
    samples = _plotted(selection, members, scores.tolist())
    return PlottedScores(total=len(selection.members), explained=explained.tolist(), samples=samples)


def _mostly_labeled(selection: Selection, most: int) -> list[SelectedSample]:
    """Choose the samples to plot. Labeled ones tell the most, so they get at least half of the places."""
    if not selection.members:
        raise InputError("Every sample is excluded; restore some.")
    labeled = some(selection.labeled, max(most // 2, most - len(selection.unlabeled)))
    return some(selection.unlabeled, most - len(labeled)) + labeled


def _classes(selection: Selection) -> Classes | None:
    return in_unit(selection.measured.classes, selection.measured.unit) if selection.measured else None


def _plotted(selection: Selection, members: list[SelectedSample], rows: list[list[float]]) -> list[PlottedSample]:
    classes = _classes(selection)
    return [
        PlottedSample(
            sample_id=member.name,
            value=member.value,
            class_name=classes.of(member.value) if classes and member.value is not None else None,
            values=values,
        )
        for member, values in zip(members, rows, strict=True)
    ]
