"""What the pages' forms offer, read from the API's own models: a new step or parameter appears by itself."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from loamlight.documents import words
from loamlight.readers import ReadOptions
from loamlight.regressors import METHODS
from loamlight.spectra.recipe import PRESETS
from loamlight.spectra.steps import Step

Json = dict[str, Any]

NOT_TYPED_IN = ("step", "reference", "columns", "header_row", "cells")


@cache
def vocabulary() -> Json:
    steps = {schema["properties"]["step"]["const"]: schema for schema in _schema(Step)["$defs"].values()}
    return {
        "steps": {
            name: {"label": words.STEPS.get(name, name), "help": schema["description"], "fields": _fields(schema)}
            for name, schema in steps.items()
        },
        "methods": {
            name: {**words.method(name)._asdict(), "fields": _fields(_schema(regressor))}
            for name, regressor in METHODS.items()
        },
        "presets": {name: [step.model_dump(mode="json") for step in preset] for name, preset in PRESETS.items()},
        "readOptions": _fields(_schema(ReadOptions)),
        "scores": {name: term._asdict() for name, term in words.SCORES.items()},
        "importance": {name: term._asdict() for name, term in words.IMPORTANCE.items()},
        "fields": words.FIELDS,
        "schemes": words.SCHEMES,
        "categories": words.CATEGORIES,
        "adjustments": words.ADJUSTMENTS,
    }


def _schema(model: Any) -> Json:
    return TypeAdapter(model).json_schema()


def _fields(schema: Json) -> list[Json]:
    return [_field(name, form) for name, form in schema.get("properties", {}).items() if name not in NOT_TYPED_IN]


def _field(name: str, schema: Json) -> Json:
    forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
    return {
        "name": name,
        "types": [form.get("type") for form in forms],
        "choices": forms[0].get("enum"),
        "help": schema.get("description", "").replace("`", ""),
        "usual": schema.get("default"),
    }
