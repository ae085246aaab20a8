"""Regressors with scikit-learn's conventions. To add a method, subclass Regressor and name it in METHODS."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from loamlight.errors import InputError, listed, validated
from loamlight.regressors.auto import Auto
from loamlight.regressors.base import Context, Regressor
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.co_lssvmr import CoLSSVMR
from loamlight.regressors.forest import Forest
from loamlight.regressors.lssvmr import LSSVMR
from loamlight.regressors.plsr import PLSR
from loamlight.regressors.stepwise import Stepwise
from loamlight.regressors.svr import SVR

METHODS: dict[str, type[Regressor]] = {
    "auto": Auto,
    "plsr": PLSR,
    "rf": Forest,
    "lssvmr": LSSVMR,
    "co_lssvmr": CoLSSVMR,
    "svr": SVR,
    "slr": Stepwise,
}


def stored_parts() -> dict[str, type]:
    """Every regressor, and every dataclass that one stores, by its name in a model file."""
    regressors: dict[str, type[Regressor]] = {**METHODS, "borrowing": Borrowing}
    return {name: part for regressor in regressors.values() for name, part in regressor.parts.items()} | regressors


def build(method: str, parameters: Mapping[str, Any] | None = None) -> Regressor:
    """An unfitted regressor from a method's name and its parameters as JSON."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}; use one of {listed(METHODS)}.")
    adapter = TypeAdapter(METHODS[method])
    known = adapter.json_schema().get("properties", {})
    if unknown := sorted(set(parameters or ()) - set(known)):
        raise InputError(f"The method {method} has no parameter {listed(unknown)}; it has {listed(known)}.")
    return validated(adapter, dict(parameters or {}), "parameters")


__all__ = [
    "LSSVMR",
    "METHODS",
    "PLSR",
    "SVR",
    "Auto",
    "CoLSSVMR",
    "Context",
    "Forest",
    "Regressor",
    "Stepwise",
    "build",
    "stored_parts",
]
