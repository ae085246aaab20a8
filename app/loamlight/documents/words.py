"""Plain words for the API's names, shared by the pages and the report."""

from datetime import datetime
from math import floor, log10
from typing import Any, NamedTuple


class Caption(NamedTuple):
    label: str
    help: str


METHODS = {
    "auto": Caption("Automatic", "A blend of models over several views of the spectra, made for few reference values."),
    "plsr": Caption("PLSR", "Partial least squares regression, the usual linear method."),
    "rf": Caption("Random forest", "The mean of many decision trees."),
    "lssvmr": Caption("LSSVMR", "Least-squares support vector regression."),
    "co_lssvmr": Caption("Co-LSSVMR", "Two LSSVMR models that label the unlabeled pool for each other."),
    "svr": Caption("SVR", "Support vector regression."),
    "slr": Caption("Stepwise regression", "Linear regression on a few wavelengths, chosen one at a time."),
}
STEPS = {
    "trim": "Trim",
    "mask": "Mask bands",
    "splice": "Splice correction",
    "savgol": "Savitzky-Golay",
    "resample": "Resample",
    "absorbance": "Absorbance",
    "fractional_derivative": "Fractional derivative",
    "continuum_removal": "Continuum removal",
    "snv": "Standard normal variate",
    "msc": "Scatter correction",
    "detrend": "Detrend",
}
FIELDS = {  # whose label is not simply their name
    "at": "Splices at",
    "counts": "Counts",
    "dataset": "Data set",
    "existing": "A second, different value",
    "fixed": "Size of the pool held constant",
    "fold_by": "Column of folds",
    "group_by": "Column of groups",
    "id_column": "Column of ids",
    "join_near_matches": "Join similar ids",
    "keep_strays": "Keep scans that look like another material",
    "labeled": "Samples",
    "leave_out_outliers": "Leave out ROBPCA outliers",
    "merge": "Merge as replicates",
    "model": "Model name",
    "sample_ids": "Samples",
    "where": "Only samples with",
}
SCHEMES = {
    "k_fold": "K-fold cross-validation",
    "leave_one_out": "Leave-one-out cross-validation",
    "kennard_stone": "Kennard-Stone split",
    "holdout": "Named samples held out",
}
SCORES = {
    "n": Caption("Samples", "How many samples the figures rest on."),
    "rmse": Caption("RMSE", "The typical size of an error. Lower is better."),
    "r2": Caption("R²", "The share of the variation that is explained; 1 is perfect."),
    "bias": Caption("Bias", "The mean error. Above 0, estimates run high."),
    "sep": Caption("SEP", "The scatter of the errors once the bias is removed."),
    "slope": Caption("Slope", "Below 1, high values are underestimated and low ones overestimated."),
    "rpd": Caption("RPD", "The values' standard deviation over the RMSE. From 2 is very good."),
    "rpiq": Caption("RPIQ", "The interquartile range over the RMSE. Higher is better."),
}
SCORES_WITH_UNIT = ("rmse", "bias", "sep")
CATEGORIES = {"A": "excellent", "B": "very good", "C": "good", "D": "fair", "E": "poor", "F": "unreliable"}
IMPORTANCE = {
    "sensitivity": Caption("Sensitivity ({unit} per SD)", "How far the estimate moves when the spectrum changes here."),
    "vip": Caption("VIP (no unit)", "Variable importance in projection. Bands above 1 matter more than the average."),
    "coefficient": Caption("Coefficient ({unit} per unit)", "The weight of each processed band in the estimate."),
    "forest_importance": Caption("Importance (share)", "Each band's share of the error that the trees removed."),
    "correlation": Caption("Correlation (r)", "How closely each processed band alone follows the reference values."),
}
AXES = {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)"}
ADJUSTMENTS = {
    "bias": "corrected for bias",
    "bias_and_slope": "corrected for bias and slope",
    "transfer": "transferred to another instrument",
}


def method(name: str) -> Caption:
    return METHODS.get(name, Caption(name, ""))


def importance(name: str, unit: str | None) -> Caption:
    label, meaning = IMPORTANCE.get(name, Caption(name, ""))
    return Caption(label.replace("{unit}", unit or "units"), meaning)


def figure(value: float | None) -> str:
    """Three significant digits, without rounding away a large number's units."""
    if value is None:
        return "n/a"
    if isinstance(value, int) or not value:
        return f"{value:,.0f}"
    return f"{value:.2e}" if abs(value) < 1e-4 else f"{value:,.{max(2 - floor(log10(abs(value))), 0)}f}"


def setting(value: Any) -> str:
    """A parameter's JSON value as a phrase."""
    if isinstance(value, dict):
        given = {name: part for name, part in value.items() if part not in (None, [])}
        return ", ".join(f"{name.replace('_', ' ')} {setting(part)}" for name, part in given.items())
    if isinstance(value, list | tuple):
        return "; ".join(map(setting, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
