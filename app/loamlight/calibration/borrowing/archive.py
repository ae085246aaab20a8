"""An archive: the labeled samples of another data set, whose spectra are read only when they are needed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.calibration.borrowing.cache import NO_CACHE, LessonCache
from loamlight.calibration.pools import Labels, Pools
from loamlight.errors import InputError
from loamlight.regressors.borrowing.archive_model import FEWEST_SOILS
from loamlight.regressors.borrowing.bands import shared_bands
from loamlight.spectra import Spectra
from loamlight.spectra.region import coverage, region_of

REGION_NAMES = {"vis_nir": "VIS-NIR", "mid_infrared": "mid-infrared"}


@dataclass(frozen=True, eq=False)
class Archive:
    """Labeled samples to borrow from. Make one with `Archive.of`."""

    name: str
    labels: Labels
    wavelengths: Floats
    read: Callable[[Indices], Spectra]  # these rows, in reflectance
    digest: str  # changes with anything that its model depends on, except `conversion`
    property: str | None = None
    unit: str | None = None
    conversion: float = 1  # by which `labels` were multiplied, from that unit to the project's
    is_alike: bool = True  # the project's property, and now in its unit
    cache: LessonCache = NO_CACHE

    @classmethod
    def of(cls, pools: Pools, name: str = "archive", cache: LessonCache = NO_CACHE) -> Self:
        """The labeled samples of `pools`. `name` appears in the assessment, and `cache` keeps what is learned."""
        spectra = pools.labeled
        scans = [hashlib.sha256(np.ascontiguousarray(spectra.values).data).hexdigest(), spectra.splices]
        digest = digest_of(pools.labels, spectra.wavelengths, scans)
        return cls(name, pools.labels, spectra.wavelengths, spectra.__getitem__, digest, cache=cache)


def digest_of(labels: Labels, wavelengths: Floats, scans: object) -> str:
    """Hash all that an archive's model depends on. `scans` is any JSON that changes with the spectra."""
    content = [labels.ids, labels.values.tolist(), labels.groups, dict(labels.columns), wavelengths.tolist(), scans]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def check_archive(name: str, values: Floats, wavelengths: Floats, project: Floats) -> None:
    """Refuse an archive that the project cannot borrow from.

    `wavelengths` are the archive's and `project` the project's.
    """
    theirs, ours = region_of(wavelengths).name, region_of(project).name
    if theirs != ours:
        raise InputError(
            f"The archive {name!r} holds {REGION_NAMES[theirs]} spectra, and the project {REGION_NAMES[ours]} ones;"
            " borrow from a data set of the same spectral region."
        )
    if not len(shared_bands(wavelengths, project)):
        raise InputError(
            f"The archive {name!r} covers {coverage(wavelengths)} and the project {coverage(project)}, so they share"
            " too little of the range; borrow from another data set."
        )
    if len(values) < FEWEST_SOILS or not np.ptp(values):
        raise InputError(
            f"An archive needs at least {FEWEST_SOILS} labeled samples whose values are not all equal, and {name!r} has"
            f" {len(values)}; add reference values, or borrow from another data set."
        )
