"""A model as one safetensors file of arrays and one JSON document. Loading runs no stored code.

The file holds all that estimates depend on: each part's fields, and what a regressor `stores`. It also holds what the
model said of a few scans when it was saved, so a release that would answer otherwise refuses it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from loamlight.arrays import Floats, Tensors
from loamlight.calibration.adjustment.standards import Standards
from loamlight.calibration.file_upgrades import UPGRADES
from loamlight.calibration.model import Calibration
from loamlight.calibration.moisture.drying import Dryer
from loamlight.calibration.refinement.kriging import ErrorPrior
from loamlight.calibration.trust.domain import Domain
from loamlight.calibration.trust.intervals import Intervals, KnownGroups
from loamlight.calibration.trust.thresholds import Thresholds
from loamlight.errors import InputError
from loamlight.regressors import stored_parts
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.region import Region
from loamlight.spectra.scan import as_scans
from loamlight.spectra.standardisation import Standardisation
from loamlight.upgrades import steps_from

FORMAT = len(UPGRADES) + 1
DOCUMENT = "loamlight.json"  # the tensor that holds the JSON, as UTF-8
ANSWERS = "answers"  # the tensor that holds what the model said of its probes
TOLERANCE = 1e-5  # of the reference values' range; processors round differently
PARTS: dict[str, type] = {
    "calibration": Calibration,
    "domain": Domain,
    "dryer": Dryer,
    "error_prior": ErrorPrior,
    "intervals": Intervals,
    "known_groups": KnownGroups,
    "region": Region,
    "standardisation": Standardisation,
    "standards": Standards,
    "thresholds": Thresholds,
}


def to_bytes(calibration: Calibration, record: dict[str, Any] | None = None) -> bytes:
    """Write a calibration as the content of a safetensors file.

    Args:
        calibration: As `calibrate` or `from_bytes` gave it.
        record: Any JSON that should travel with it. A service imports only files with the record that a service wrote.
    """
    tensors: Tensors = {ANSWERS: _answers(calibration)}
    document = {"format": FORMAT, "calibration": _encoded(calibration, "calibration", tensors), "record": record or {}}
    tensors[DOCUMENT] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    return save(tensors)


def document_of(content: bytes) -> bytes:
    """A model file's JSON, unparsed."""
    with _damage_explained():
        return load(content)[DOCUMENT].tobytes()


def from_bytes(content: bytes) -> tuple[Calibration, dict[str, Any]]:
    """Read a model file of this or any earlier release.

    Returns:
        The calibration, and the record as it was written.

    Raises:
        InputError: The file is damaged or from a later release, or its probe scans' estimates are not reproduced.
    """
    with _damage_explained():
        tensors = load(content)
        document = json.loads(tensors[DOCUMENT].tobytes())
        written = document["format"]
    steps = steps_from(written, UPGRADES, "The model file")
    with _damage_explained():
        for step in steps:
            step(document["calibration"]["state"], tensors, document["record"])
        calibration: Calibration = _decoded(document["calibration"], tensors)
        record, answers = dict(document["record"]), _answers(calibration)  # so that misfitting arrays fail here
        allowed = TOLERANCE * (calibration.highest - calibration.lowest)
        # Format 1 kept no answers.
        is_faithful = written == 1 or np.allclose(answers, tensors[ANSWERS], TOLERANCE, allowed, equal_nan=True)
    if not is_faithful:
        raise InputError(
            "This release does not reproduce the estimates that the model file holds for its probe scans; use the"
            " release that wrote it, or train the model again."
        )
    return calibration, record


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("This is not a whole Loamlight model file; export the model again.") from error


def _answers(calibration: Calibration) -> Floats:
    """Estimate the probe scans, with bounds. Half of them state a splice, so that its correction is tried too."""
    probes = Spectra.of(calibration.wavelengths, calibration.probes)
    middle = (float(probes.wavelengths[len(probes.wavelengths) // 2]),)
    probes = replace(probes, splices=[middle if row % 2 else () for row in range(len(probes))])
    verdicts = calibration.judge(calibration.measure(as_scans(probes)), level=0.5)
    answers = [calibration.values(probes), verdicts.lower, verdicts.upper]
    if calibration.dryer:  # darkened, so that drying is tried too
        answers.append(calibration.values(probes.with_values(probes.values / 2)))
    return np.stack(answers)


def _encoded(value: Any, path: str, tensors: Tensors) -> Any:
    if isinstance(value, np.ndarray):
        tensors[path] = np.array(value, order="C")
        return {"tensor": path}
    if isinstance(value, list | tuple):
        return [_encoded(item, f"{path}.{index}", tensors) for index, item in enumerate(value)]
    if isinstance(value, Recipe):
        return {"recipe": [dict(step) for step in value.steps]}
    if is_dataclass(value):
        names = [*(field.name for field in fields(value)), *getattr(value, "stores", ())]
        state = {name: _encoded(getattr(value, name), f"{path}.{name}", tensors) for name in names}
        return {"part": _name_of(type(value)), "state": state}
    if isinstance(value, dict):
        return {"json": value}
    return value.item() if isinstance(value, np.generic) else value


def _name_of(kind: type) -> str:
    for name, part in (PARTS | stored_parts()).items():
        if part is kind:
            return name
    raise TypeError(f"A model file cannot hold a {kind.__name__}; name it in METHODS, or in its regressor's `parts`.")


def _decoded(node: Any, tensors: Tensors) -> Any:
    match node:
        case list():
            return tuple(_decoded(item, tensors) for item in node)
        case {"tensor": path}:
            return tensors[path]
        case {"recipe": steps}:
            return Recipe.of(list(steps))
        case {"json": value}:
            return value
        case {"part": name, "state": state}:
            kind: Any = (PARTS | stored_parts())[name]
            # Today's defaults never stand in for what a file lacks: that is an upgrade step's job.
            part = kind(**{field.name: _decoded(state[field.name], tensors) for field in fields(kind)})
            vars(part).update({stored: _decoded(state[stored], tensors) for stored in getattr(kind, "stores", ())})
            return part
    return node
