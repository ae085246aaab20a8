"""Write docs/python-api.md from the docstrings: `python -m docs.python_api`."""

import pkgutil
import textwrap
from pathlib import Path

import griffe

PAGE = Path(__file__).with_name("python-api.md")
INTRODUCTION = """# Python reference

This page is made from the docstrings by `python -m docs.python_api`. For examples, see
[using Loamlight from Python](python.md). Your editor or `help()` gives the types."""

# By heading: what is offered, as it is imported from `loamlight`, each with its chief methods.
OFFERED = {
    "Spectra and files": [
        "spectra.Spectra of",
        "spectra.Recipe of fit apply",
        "readers.read_files",
        "demo.soils.load_soils",
    ],
    "Calibrations": [
        "calibration.Pools of",
        "calibration.suggestions.suggest",
        "calibration.calibrate",
        "schemas.assessment.Assessment",
        "calibration.training.panel.calibrate_panel",
        "calibration.Calibration predict predict_scans",
        "calibration.Criteria of",
        "schemas.estimates.Estimate",
        *(f"calibration.{scheme}" for scheme in ("KFold", "LeaveOneOut", "KennardStone", "Holdout")),
        "calibration.Archive of",
        "calibration.LessonCache",
        "calibration.file.to_bytes",
        "calibration.file.from_bytes",
    ],
    "Regressors": [
        "regressors.Regressor fit predict chosen",
        *(f"regressors.{name}" for name in ("Auto", "PLSR", "Forest", "LSSVMR", "CoLSSVMR", "SVR", "Stepwise")),
        "regressors.Context",
    ],
    "Studies and surveys": [
        "calibration.outliers.robpca",
        "studies.budget.budget_curve",
        "studies.comparison.compare",
        "studies.learning_curve.learning_curve",
        "studies.order_sweep.order_sweep",
        "surveys.survey",
        "surveys.Drawn",
    ],
}


def signature(function):
    """Without the types, which would bury the names."""
    parts, kinds = [], griffe.ParameterKind
    for parameter in function.parameters:
        stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(parameter.kind, "")
        if parameter.kind is kinds.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        default = "" if stars or parameter.default is None else f"={parameter.default}"
        parts += [] if parameter.name in ("self", "cls") else [f"{stars}{parameter.name}{default}"]
    return f"{function.name}({', '.join(parts)})"


def paragraphs(thing):
    for section in thing.docstring.parse("google", warnings=False) if thing.docstring else ():
        if section.kind is griffe.DocstringSectionKind.text:
            yield section.value
        elif section.kind is griffe.DocstringSectionKind.returns:
            yield "Returns: " + " ".join(item.description for item in section.value)
        elif section.kind is griffe.DocstringSectionKind.raises:
            yield from (f"Raises `{item.annotation}`: {item.description}" for item in section.value)
        else:
            yield "\n".join(f"- `{item.name}`: {' '.join(item.description.split())}" for item in section.value)


def entry(package, path, *methods):
    thing = package[path]
    yield f"### `loamlight.{path}`"
    if thing.is_function or (thing.parameters and not methods):
        yield f"`{signature(thing)}`"
    yield from paragraphs(thing)
    if path.startswith("schemas."):
        fields = pkgutil.resolve_name(f"loamlight.{path}").model_fields
        yield "\n".join(f"- `{name}`: {field.description or ''}".removesuffix(": ") for name, field in fields.items())
    for method in methods:
        yield f"**`{thing.name}.{signature(thing[method])}`**"
        yield from paragraphs(thing[method])


def client_methods(part):
    for method in part.members.values():
        if method.is_function and not method.name.startswith("_"):
            text = "\n\n".join(paragraphs(method))
            yield f"- **`{signature(method)}`** {textwrap.indent(text, '  ').lstrip()}"


def page():
    package = griffe.load("loamlight", search_paths=[PAGE.parents[1] / "app"])
    parts = [INTRODUCTION]
    for heading, entries in OFFERED.items():
        parts += [f"## {heading}", *(text for words in entries for text in entry(package, *words.split()))]
    parts += ["## The client", *entry(package, "client.Client")]
    for part in package["client.Client"].mro():
        if methods := "\n".join(client_methods(part)):
            parts += [f"### {part.name}", methods]
    errors = (error for error in package["errors"].members.values() if error.name.endswith("Error"))
    rows = [f"| `{error.name}` | {error.docstring.lines[0]} |" for error in errors if not error.is_alias]
    parts += ["## Errors", "\n".join(["| In `loamlight.errors` | Means |", "|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
