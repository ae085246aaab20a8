"""What an order's models say of its scans, before any analysis counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress

import numpy as np

from loamlight.arrays import Indices, Mask
from loamlight.calibration.groups import cells, columns_of, numbered
from loamlight.calibration.refinement.kriging import Neighbourhood
from loamlight.calibration.trust.verdicts import Measurements
from loamlight.lab.orders.inputs import OrderInputs, OrderScan
from loamlight.lab.predictions.serving import Served
from loamlight.regressors.auto.embedding import overall_coordinates
from loamlight.schemas.flags import needs_rescan
from loamlight.spectra.replicates import averaged
from loamlight.spectra.scan import on_one_grid
from loamlight.surveys.sampling_units import CORE

FEWEST_GROUPS = 3


@dataclass(frozen=True)
class MeasuredOrder:
    """One entry for each scanned sample, in the order of the inputs."""

    inputs: OrderInputs
    scans: dict[str, list[OrderScan]]  # those that count
    measured: list[Measurements]  # by each version

    @cached_property
    def sound_rows(self) -> Indices:
        return np.flatnonzero(~_is_faulty(self.measured))

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        """Of the sound rows."""
        ids = np.array(list(self.scans))[self.sound_rows].tolist()
        scans = [stored.scan for name in ids for stored in self.scans[name]]
        spectra = averaged(on_one_grid(scans, scans[0].wavelengths, "the order"))
        length = min(version.calibration.error_prior.length for version in self.inputs.versions)
        return Neighbourhood.of(overall_coordinates(spectra), self._groups(ids), length)

    def _groups(self, ids: Sequence[str]) -> Indices | None:
        """By a column that names profiles or cores, or else one by which the models were validated."""
        columns = columns_of([self.inputs.metadata[name] for name in ids])
        validated_by = (version.grouped_by for version in self.inputs.versions if version.grouped_by)
        for column in chain(filter(CORE.fullmatch, columns), validated_by):
            groups = numbered(cells(column, ids, columns))
            if FEWEST_GROUPS <= len(np.unique(groups)) < len(ids):
                return groups
        return None


def measure(inputs: OrderInputs) -> MeasuredOrder:
    """A sample's scans are its replicates, however they arrived. A faulty one counts only if none is sound."""
    scans = {name: _best(stored, [not scan.is_held for scan in stored]) for name, stored in inputs.scans.items()}
    measured = _measured(inputs.versions, scans)
    doubted = [name for name in compress(scans, _is_faulty(measured)) if len(scans[name]) > 1]
    alone = {f"{name} {number}": [scan] for name in doubted for number, scan in enumerate(scans[name])}
    grades = dict(zip(alone, _grades(_measured(inputs.versions, alone)), strict=True)) if alone else {}
    kept = {
        name: _best(scans[name], [grades[f"{name} {number}"] for number in range(len(scans[name]))]) for name in doubted
    }
    if any(len(kept[name]) < len(scans[name]) for name in doubted):
        scans |= kept
        measured = _measured(inputs.versions, scans)
    return MeasuredOrder(inputs, scans, measured)


def _best(scans: list[OrderScan], grades: Sequence[int]) -> list[OrderScan]:
    return [scan for scan, grade in zip(scans, grades, strict=True) if grade == max(grades)]


def _grades(measured: Sequence[Measurements]) -> Indices:
    """A dry scan goes before a moist one, and that before a faulty one."""
    is_moist = np.any([found.flags["moist"] for found in measured if "moist" in found.flags], axis=0)
    return np.where(_is_faulty(measured), 0, np.where(is_moist, 1, 2))


def _measured(versions: Sequence[Served], samples: Mapping[str, Sequence[OrderScan]]) -> list[Measurements]:
    scans = [replace(stored.scan, sample_id=name) for name, replicates in samples.items() for stored in replicates]
    is_held = np.array([any(stored.is_held for stored in replicates) for replicates in samples.values()], bool)
    return [version.calibration.measure(scans).with_flags({"control_failed": is_held}) for version in versions]


def _is_faulty(measured: Sequence[Measurements]) -> Mask:
    faults = [raised for found in measured for flag, raised in found.flags.items() if needs_rescan([flag])]
    return np.asarray(np.any(faults, axis=0))
