"""An archive as a prior for one project: on the bands that both cover, and without the soils that both hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree

from loamlight.arrays import Floats, Indices, Mask, Tensors
from loamlight.calibration.borrowing.archive import Archive, check_archive
from loamlight.calibration.groups import numbered
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.training import group_search
from loamlight.calibration.training.foreign import foreign_scans
from loamlight.regressors.borrowing.archive_model import DESIGN, ArchiveModel, fit_archive_model
from loamlight.regressors.borrowing.bands import averaging, shared_bands
from loamlight.regressors.folds import sampled_rows
from loamlight.spectra import Spectra
from loamlight.spectra.cleaning import MOST_ROWS, cleaning, remembering_splices
from loamlight.spectra.value import BLOCK_VALUES

SIGNATURE_PARTS = 12
SAME_SCAN = 1e-3  # reflectance: above what rounding or resampling a table does
SAME_SOIL = 0.02  # a second scan, which counts only under the same id

Borrowable = Archive | Pools


@dataclass(frozen=True, eq=False)
class ArchivePrior:
    archive: Archive
    model: ArchiveModel
    also_in_project: int


def priors_for(borrow: Sequence[Borrowable], project: Pools, bands: Floats) -> list[ArchivePrior]:
    """Fit a model to each archive, or read it from the cache. `bands` are those that the project's recipe leaves."""
    archives = [
        source if isinstance(source, Archive) else Archive.of(source, f"archive {number}")
        for number, source in enumerate(borrow, 1)
    ]
    return [_prior(archive, project, bands) for archive in archives]


def _prior(archive: Archive, project: Pools, project_bands: Floats) -> ArchivePrior:
    """Fit one archive's model without the project's soils, whose values would else leak into its validation."""
    check_archive(archive.name, archive.labels.values, archive.wavelengths, project_bands)
    read = cache(partial(_read, archive, project_bands))
    key = (archive.digest, float(archive.conversion), DESIGN)
    outline = archive.cache.once((key, project_bands.tolist()), lambda: _outline(archive.labels, *read()))
    bands, groups = outline["bands"], outline["groups"]
    shared = np.isin(groups, groups[_twins(archive.labels, outline["signatures"], project, bands)])
    kept = ~shared & ~outline["foreign"]

    def learned() -> Tensors:
        X, y = read()[0].values[kept], archive.labels.values[kept]
        return fit_archive_model(bands, X, y, groups[kept], outline["sites"][kept]).as_tensors()

    tensors = archive.cache.once((key, bands.tolist(), np.flatnonzero(~kept).tolist()), learned)
    return ArchivePrior(
        archive, replace(ArchiveModel.from_tensors(tensors), is_alike=archive.is_alike), int(shared.sum())
    )


def _read(archive: Archive, project_bands: Floats) -> tuple[Spectra, Floats]:
    """Its cleaned spectra on the shared bands, and their signatures. Only one block is ever held on its own grid."""
    count, size = len(archive.labels), max(1, BLOCK_VALUES // len(archive.wavelengths))
    sample = archive.read(sampled_rows(count, MOST_ROWS))
    recipe = remembering_splices(cleaning(sample), sample)
    clean_bands = recipe.needed_bands(archive.wavelengths)
    check_archive(archive.name, archive.labels.values, clean_bands, project_bands)
    bands = shared_bands(clean_bands, project_bands)
    values, signatures = np.empty((count, len(bands))), np.empty((count, SIGNATURE_PARTS))
    for start in range(0, count, size):
        rows = np.arange(start, min(start + size, count))
        block = archive.read(rows)
        values[rows] = averaging(clean_bands, bands)(recipe.apply(block).values)
        signatures[rows] = _signatures(block, bands)
    return Spectra.of(bands, values, archive.labels.ids), signatures


def _outline(labels: Labels, spectra: Spectra, signatures: Floats) -> Tensors:
    """Summarise an archive, so that a later training can find its cached model without reading its spectra."""
    groups, sites = _groups_and_sites(labels, spectra)
    found = {"groups": groups, "sites": sites, "foreign": foreign_scans(spectra)}
    return {"bands": spectra.wavelengths, "signatures": signatures, **found}


def _groups_and_sites(labels: Labels, spectra: Spectra) -> tuple[Indices, Indices]:
    """The finest and the coarsest groups that its errors show, such as profiles and countries."""
    if labels.groups is not None:
        return numbered(labels.groups), numbered(labels.groups)
    if levels := group_search.levels_of(spectra, labels).levels:
        return numbered(labels.column(levels[0])), numbered(labels.column(levels[-1]))
    return np.arange(len(labels)), np.arange(len(labels))


def _signatures(spectra: Spectra, bands: Floats) -> Floats:
    """Reduce each scan to a few means, by which to recognise it. They precede cleaning, which differs by set."""
    parts = np.array_split(averaging(spectra.wavelengths, bands)(spectra.values), SIGNATURE_PARTS, axis=1)
    return np.column_stack([part.mean(axis=1) for part in parts])


def _twins(labels: Labels, signatures: Floats, project: Pools, bands: Floats) -> Mask:
    """Mark the archive's soils that the project holds too. An id alone proves nothing: many sets count from 1."""
    ours = np.vstack([_signatures(pool, bands) for pool in (project.labeled, project.unlabeled)])
    twins: Mask = np.isfinite(KDTree(ours).query(signatures, p=np.inf, distance_upper_bound=SAME_SCAN)[0])
    rows = {name: row for row, name in enumerate([*project.labeled.ids, *project.unlabeled.ids])}
    values = dict(zip(project.labels.ids, project.labels.values, strict=True))
    for row, name in enumerate(labels.ids):
        if name in rows:
            looks_alike = np.abs(ours[rows[name]] - signatures[row]).max() < SAME_SOIL
            twins[row] |= looks_alike or values.get(name) == labels.values[row]
    return twins
