"""Steps from each released format of the model file to the next. Each changes the calibration's state in place.

A step spells out the values that its release used. It never reads today's constants, which are free to change.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

State = dict[str, Any]

_VIEW_FIELDS = ("name", "quantity", "derivative", "smoothing", "whitening", "whitened", "parts")
_VIEWS_1 = (
    ("absorbance", "absorbance", 0, 0.4, 0.75, 15, [1, 2, 4]),
    ("broad slope", "absorbance", 1, 1.5, 0.5, 10, [1, 2, 4]),
    ("fine slope", "absorbance", 1, 0.6, 0.5, 5, [1, 2, 4]),
    ("curvature", "absorbance", 2, 2.5, 0.25, 5, [1, 2]),
    ("reflectance", "reflectance", 0, 1, 0.5, 8, [1, 2]),
    ("reflectance slope", "reflectance", 1, 0.6, 0.5, 10, [1, 4]),
    ("snv", "snv", 0, 0.4, 0.6, 20, [1, 2]),
)
_REGION_1 = {
    "name": "vis_nir",  # whatever the wavelengths were
    "unit": "nm",
    "quantity": "reflectance",
    "quiet_range": [400, 2450],
    "room_air": [],
    "water_vapour": [[1340, 1460], [1790, 1980]],
    "dim_from": 2350,
    "filter_scale": 1,
    "view_step": 10,
    "bin_width": 20,
    "darkest": 0.005,
    "brightest": 0.9,
    "darker": 0,
    "quiet_roughness": 0.002,
    "leaf_contrasts": [[790, 670], [1110, 1450]],
    "leaf_margin": 0.3,
    "disagreement": 0.15,
    "least_disagreement": 0.01,
}
_STEP_CONSTANTS_1: dict[str, State] = {
    "absorbance": {"darkest": 1e-4},
    "continuum_removal": {"darkest": 1e-4, "unit": "nm"},
    "splice": {"slope_bands": 4, "mode": "shift"},
    **{step: {"unit": "nm"} for step in ("trim", "mask", "resample", "savgol", "fractional_derivative", "detrend")},
}
_THRESHOLDS_2 = {
    "wild_margin": 0.5,
    "coarse_harm": 0.4,
    "fewest_judged": 5,
    "foreign_share": 0.45,
    "chance_share": 0.2,
    "samples_per_site": 4,
    "batch_significance": 0.01,
    "class_doubt": 0.2,
    "missed_share": 0.1,
    "most_gap": 2.5,
    "slip_ratio": 5,
    "slip_deviations": 4,
    "swap_deviations": 6,
    "fewest_confirming": 5,
    "fewest_validating": 10,
}
_INTERVALS_2 = {"base_level": 0.5, "least_novelty": 0.25, "tail_reach": 2, "matched_level": 0.9}
_ERROR_PRIOR_2 = {
    "hypotheses": [[0.05, 0.45, 0.10, 0.25, 0.15], [1.00, 0.18, 0.04, 0.10, 0.06], [0.05, 0.10, 0.02, 0.10, 0.73]],
    "chances": [0.8, 0.1, 0.1],
    "analyses": 6,
    "length": 0.5,
    "most_analyses": 1000,
}


def _from_format_1(calibration: State, tensors: State, record: State) -> None:
    """Add the constants that format 1 left to the code. Binned calibration spectra stand in for its probes."""
    domain = calibration["domain"]["state"]
    domain |= {"region": _part("region", _REGION_1), "neighbours": 3, "ridge": 0.01, "batch_limit": None}
    wavelengths, bins = tensors["calibration.wavelengths"], tensors["calibration.domain.bin_wavelengths"]
    tensors["probes"] = np.array(
        [np.interp(wavelengths, bins, row) for row in tensors["calibration.domain.known"][:16]]
    )
    calibration |= {"probes": {"tensor": "probes"}, "range_margin": 0.05, "known_groups": None, "is_unconfirmed": False}
    ratios = tensors["calibration.intervals.ratios"]  # without their signs, so each side gets every other one
    tensors |= {"misses": np.sort(ratios * np.resize([1, -1], len(ratios))), "nothing": np.empty(0)}
    nothing = {"tensor": "nothing"}
    calibration["intervals"]["state"] |= {"misses": {"tensor": "misses"}, "estimates": nothing, "reference": nothing}
    for step in calibration["recipe"]["recipe"]:
        step |= _STEP_CONSTANTS_1.get(step["step"], {})
    if calibration["regressor"]["part"] == "auto":
        bands = tensors["calibration.regressor.wavelengths_"]
        spacing = np.median(np.diff(bands)) if len(bands) > 1 else 1
        step = float(max(np.clip(10, np.ptp(bands) / 256, np.ptp(bands) / 40), spacing))
        views = [_part("view", dict(zip(_VIEW_FIELDS, view, strict=True))) for view in _VIEWS_1]
        tensors["lengths"] = np.array([2.0, 8.0])
        calibration["regressor"]["state"] |= {
            "viewing_": _part("viewing", {"views": views, "step": step, "unit": "nm", "darkest": 1e-3}),
            "lengths_": {"tensor": "lengths"},
        }


def _from_format_2(calibration: State, tensors: State, record: State) -> None:
    """Add the constants of flags and intervals, which format 2 left to the code."""
    _regressor_from_format_2(calibration["regressor"], record)
    calibration["domain"]["state"] |= {
        "most_strangeness": 3,
        "foreign_margin": 0.35,
        "reversed_ratio": 0.8,
        "nearest_one_in": 10,
        "most_nearest": 30,
    }
    for step in calibration["recipe"]["recipe"]:
        if step["step"] == "splice":
            step["most_gain"] = 2
    calibration |= {"dryer": None, "standards": None, "error_prior": _part("error_prior", _ERROR_PRIOR_2)}
    calibration["thresholds"] = _part("thresholds", _THRESHOLDS_2 | {"range_margin": calibration.pop("range_margin")})
    for part in _parts_in([calibration["intervals"], calibration["known_groups"]]):
        part["state"] |= _INTERVALS_2 if part["part"] == "intervals" else {"majority": 0.5}


def _regressor_from_format_2(regressor: State, record: State) -> None:
    """Rename its parts, and copy the chosen parameters from the record, which a notebook's file may lack."""
    for part in _parts_in(regressor):
        name, state = part["part"], part["state"]
        if name in ("auto", "plsr", "rf", "lssvmr", "co_lssvmr", "svr", "slr"):
            state["chosen_"] = {"json": record.get("parameters", {})}
        elif name == "viewing":
            state |= {"thinned_step": 0.5, "thinning_width": 0.2, "narrowest": 0.7, "reach": 4, "flattest": 1e-12}
        elif name == "borrowing":
            state |= {"localised_": state.pop("loans_"), "largest_shift_": None}
        elif name == "loan":
            part["part"], state["project_terms"] = "localised_model", state.pop("own_terms")
        elif name == "term":
            part["part"] = "kernel_term"


def _parts_in(node: Any) -> Iterator[State]:
    if isinstance(node, list):
        for item in node:
            yield from _parts_in(item)
    elif isinstance(node, dict) and "part" in node:
        yield node
        yield from _parts_in(list(node["state"].values()))


def _part(name: str, state: State) -> State:
    return {"part": name, "state": state}


UPGRADES = (_from_format_1, _from_format_2)
