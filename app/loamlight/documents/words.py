"""Plain words for the API's names, shared by the pages and the report."""

from math import floor, log10
from typing import Any, NamedTuple


class Term(NamedTuple):
    label: str
    help: str


METHODS = {
    "auto": Term("Automatic", "A blend of models over several views of the spectra, made for few reference values."),
    "plsr": Term("PLSR", "Partial least squares regression, the usual linear method."),
    "rf": Term("Random forest", "The mean of many decision trees."),
    "lssvmr": Term("LSSVMR", "Least-squares support vector regression."),
    "co_lssvmr": Term("Co-LSSVMR", "Two LSSVMR models that label the unlabeled pool for each other."),
    "svr": Term("SVR", "Support vector regression."),
    "slr": Term("Stepwise regression", "Linear regression on a few wavelengths, chosen one at a time."),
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
    "id_column": "Column of ids",
    "join_near_matches": "Join similar ids",
    "labeled": "Samples",
    "merge": "Merge as replicates",
    "model": "Model name",
    "sample_ids": "Samples",
}
SCHEMES = {
    "k_fold": "K-fold cross-validation",
    "leave_one_out": "Leave-one-out cross-validation",
    "kennard_stone": "Kennard-Stone split",
    "holdout": "Named samples held out",
}
SCORES = {
    "n": Term("Samples", "How many samples the figures rest on."),
    "rmse": Term("RMSE", "The typical size of an error. Lower is better."),
    "r2": Term("R²", "The share of the variation that is explained; 1 is perfect."),
    "bias": Term("Bias", "The mean error. Above 0, estimates run high."),
    "sep": Term("SEP", "The scatter of the errors once the bias is removed."),
    "slope": Term("Slope", "Below 1, high values are underestimated and low ones overestimated."),
    "rpd": Term("RPD", "The values' standard deviation over the RMSE. From 2 is very good."),
    "rpiq": Term("RPIQ", "The interquartile range over the RMSE. Higher is better."),
}
SCORES_WITH_UNIT = ("rmse", "bias", "sep")
CATEGORIES = {"A": "excellent", "B": "very good", "C": "good", "D": "fair", "E": "poor", "F": "unreliable"}
IMPORTANCE = {
    "sensitivity": Term("Sensitivity ({unit} per SD)", "How far the estimate moves when the spectrum changes here."),
    "vip": Term("VIP (no unit)", "Variable importance in projection. Bands above 1 matter more than the average."),
    "coefficient": Term("Coefficient ({unit} per unit)", "The weight of each processed band in the estimate."),
    "forest_importance": Term("Importance (share)", "Each band's share of the error that the trees removed."),
    "correlation": Term("Correlation (r)", "How closely each processed band alone follows the reference values."),
}
AXES = {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)"}
ADJUSTMENTS = {
    "bias": "corrected for bias",
    "bias_and_slope": "corrected for bias and slope",
    "transfer": "transferred to another instrument",
}
# For the lab's client, who cannot rescan or retrain.
FLAGS = {
    "not_this_material": "The scan was not usable, so no value is given.",
    "outside_calibration": "The sample is unlike those that the method was calibrated on.",
    "foreign_batch": "As a whole, these samples are unlike those that the method was calibrated on.",
    "noisy_scan": "The scan was noisy.",
    "coarse_scan": "The scan had less detail than the method needs.",
    "beyond_range": "The value lies beyond the calibrated range.",
    "replicates_disagree": "Repeated scans of the sample disagreed.",
    "unseen_instrument": "The method was not calibrated on this instrument.",
    "instrument_warning": "The instrument reported a fault.",
    "control_failed": "The laboratory's control sample was outside its limits.",
    "parts_disagree": "The estimated fractions did not add up well.",
    "weak_model": "The method is too weak to rely on for this property.",
    "unconfirmed": "The method has not yet been confirmed by analyses of samples like these.",
    "uncertain_class": "The class is uncertain.",
    "beyond_tolerance": "The value is less precise than the laboratory requires.",
    "raised_to_zero": "The estimate was below zero, and is given as 0.",
    "no_interval": "No interval can be given.",
}


def method(name: str) -> Term:
    return METHODS.get(name, Term(name, ""))


def importance(name: str, unit: str | None) -> Term:
    label, meaning = IMPORTANCE.get(name, Term(name, ""))
    return Term(label.replace("{unit}", unit or "units"), meaning)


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
        given = {name: own for name, own in value.items() if own not in (None, [])}
        return ", ".join(f"{name.replace('_', ' ')} {setting(own)}" for name, own in given.items())
    if isinstance(value, list | tuple):
        return "; ".join(map(setting, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
