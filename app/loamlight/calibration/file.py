"""A model as one safetensors file of arrays and one JSON document. Loading runs no stored code."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from loamlight.calibration.domain import Domain
from loamlight.calibration.intervals import Intervals
from loamlight.calibration.model import Calibration
from loamlight.calibration.standardisation import Standardisation
from loamlight.errors import InputError
from loamlight.regressors import METHODS, Regressor
from loamlight.spectra import Recipe, Spectra

FORMAT = 1
DOCUMENT = "loamlight.json"  # the tensor that holds the JSON, as UTF-8

PARTS: dict[str, type] = {
    "calibration": Calibration,
    "domain": Domain,
    "intervals": Intervals,
    "standardisation": Standardisation,
    **METHODS,
}
_NAMES = {kind: name for name, kind in PARTS.items()}

Tensors = dict[str, np.ndarray[Any, Any]]


def to_bytes(calibration: Calibration, record: dict[str, Any] | None = None) -> bytes:
    """`record` is any JSON that should travel with the model."""
    tensors: Tensors = {}
    document = {"format": FORMAT, "calibration": _encoded(calibration, "calibration", tensors), "record": record or {}}
    tensors[DOCUMENT] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    return save(tensors)


def from_bytes(content: bytes) -> tuple[Calibration, dict[str, Any]]:
    try:
        tensors = load(content)
        document = json.loads(tensors[DOCUMENT].tobytes())
        if (version := document["format"]) == FORMAT:
            calibration: Calibration = _decoded(document["calibration"], tensors)
            # Arrays that do not fit each other should fail here, not in service.
            calibration.predict(Spectra.of(calibration.wavelengths, np.full(len(calibration.wavelengths), 0.5)))
            return calibration, dict(document["record"])
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("This is not a whole Loamlight model file; export the model again.") from error
    raise InputError(f"The model file has format {version}, and this release reads {FORMAT}; upgrade Loamlight.")


def _encoded(value: Any, path: str, tensors: Tensors) -> Any:
    if isinstance(value, np.ndarray):
        tensors[path] = np.array(value, order="C")
        return {"tensor": path}
    if isinstance(value, list | tuple):
        return [_encoded(item, f"{path}.{index}", tensors) for index, item in enumerate(value)]
    if isinstance(value, Recipe):
        return {"recipe": [step.model_dump(mode="json") for step in value.steps]}
    if is_dataclass(value):
        names = [field.name for field in fields(value)]
        names += [name for name in vars(value) if isinstance(value, Regressor) and name.endswith("_")]
        state = {name: _encoded(getattr(value, name), f"{path}.{name}", tensors) for name in names}
        return {"part": _NAMES[type(value)], "state": state}
    if isinstance(value, dict):
        return {"json": value}
    return value.item() if isinstance(value, np.generic) else value


def _decoded(node: Any, tensors: Tensors) -> Any:
    match node:
        case list():
            return [_decoded(item, tensors) for item in node]
        case {"tensor": path}:
            return tensors[path]
        case {"recipe": steps}:
            return Recipe.of(list(steps))
        case {"json": value}:
            return value
        case {"part": kind, "state": encoded}:
            state = {name: _decoded(item, tensors) for name, item in encoded.items()}
            part = PARTS[kind](**{name: item for name, item in state.items() if not name.endswith("_")})
            vars(part).update({name: item for name, item in state.items() if name.endswith("_")})
            return part
    return node
