"""What an order's models say of its scans, before any analysis counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, islice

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
from loamlight.spectra.scan import Scan, on_one_grid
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
    def sound_ids(self) -> list[str]:
        return list(compress(self.scans, ~_is_faulty(self.measured)))

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        """Of the sound rows."""
        scans = [stored.scan for name in self.sound_ids for stored in self.scans[name]]
        spectra = averaged(on_one_grid(scans, scans[0].wavelengths, "the order"))
        length = min(version.calibration.error_prior.length for version in self.inputs.versions)
        return Neighbourhood.of(overall_coordinates(spectra), self._groups(self.sound_ids), length)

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
    doubted = {name: scans[name] for name in compress(scans, _is_faulty(measured)) if len(scans[name]) > 1}
    grades = _each_alone(inputs.versions, doubted, _grades)
    kept = {name: _best(stored, grades[name]) for name, stored in doubted.items()}
    if any(len(kept[name]) < len(scans[name]) for name in doubted):
        scans |= kept
        measured = _measured(inputs.versions, scans)
    return MeasuredOrder(inputs, scans, measured)


def dry_scans(versions: Sequence[Served], samples: Mapping[str, Sequence[OrderScan]]) -> dict[str, list[Scan]]:
    """Each sample's scans, without those that any of the models takes for moist."""
    is_moist = _each_alone(versions, samples, _is_moist)
    return {
        name: [stored.scan for stored, moist in zip(scans, is_moist[name], strict=True) if not moist]
        for name, scans in samples.items()
    }


def _each_alone(
    versions: Sequence[Served],
    samples: Mapping[str, Sequence[OrderScan]],
    rate: Callable[[Sequence[Measurements]], Indices | Mask],
) -> dict[str, list[int]]:
    """Rate each scan of each sample apart from its replicates."""
    alone = {f"{name} {number}": [scan] for name, scans in samples.items() for number, scan in enumerate(scans)}
    ratings = iter(rate(_measured(versions, alone)).tolist() if alone else ())
    return {name: list(islice(ratings, len(scans))) for name, scans in samples.items()}


def _best(scans: list[OrderScan], grades: Sequence[int]) -> list[OrderScan]:
    return [scan for scan, grade in zip(scans, grades, strict=True) if grade == max(grades)]


def _grades(measured: Sequence[Measurements]) -> Indices:
    """A dry scan goes before a moist one, and that before a faulty one."""
    return np.where(_is_faulty(measured), 0, np.where(_is_moist(measured), 1, 2))


def _is_moist(measured: Sequence[Measurements]) -> Mask:
    never = np.zeros(len(measured[0].values), bool)  # for a model that does not dry scans
    return np.asarray(np.any([found.flags.get("moist", never) for found in measured], axis=0))


def _measured(versions: Sequence[Served], samples: Mapping[str, Sequence[OrderScan]]) -> list[Measurements]:
    scans = [replace(stored.scan, sample_id=name) for name, replicates in samples.items() for stored in replicates]
    is_held = np.array([any(stored.is_held for stored in replicates) for replicates in samples.values()], bool)
    return [version.calibration.measure(scans).with_flags({"control_failed": is_held}) for version in versions]


def _is_faulty(measured: Sequence[Measurements]) -> Mask:
    faults = [raised for found in measured for flag, raised in found.flags.items() if needs_rescan([flag])]
    return np.asarray(np.any(faults, axis=0))
