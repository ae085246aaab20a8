from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Response
from pydantic import BeforeValidator, TypeAdapter

from loamlight.api import access
from loamlight.api.access import Analyst, Call
from loamlight.api.downloads import CSV, csv_download, offered
from loamlight.api.parameters import json_in_text
from loamlight.calibration.suggestions import MOST_CANDIDATES
from loamlight.errors import InputError, validated
from loamlight.lab.datasets import draws, exploration, work_list
from loamlight.lab.datasets.selection import selected
from loamlight.lab.orders import placing, planning
from loamlight.readers.tables.headers import Heading
from loamlight.schemas.exploration import (
    Description,
    MeanSpectra,
    PlottedScores,
    PlottedSpectra,
    SplitView,
    SuggestionReply,
    SuggestionRequest,
    Suggestions,
)
from loamlight.schemas.names import ColumnName, ShortText
from loamlight.spectra import Recipe
from loamlight.store.database import Transaction

router = access.router("/v1/datasets/{name}", "exploration")

_TEXT: TypeAdapter[Any] = TypeAdapter(Annotated[Any, BeforeValidator(json_in_text)])


async def _recipe(
    recipe: Annotated[str, Query(description="a preset's name, or a list of steps as JSON")] = "[]",
) -> Recipe:
    return Recipe.of(validated(_TEXT, recipe, "recipe"))


QueryRecipe = Annotated[Recipe, Depends(_recipe)]
Format = Literal["json", "csv"]


@router.post("/suggestions")
def suggest_samples(call: Analyst, name: str, body: SuggestionRequest) -> SuggestionReply:
    """The unlabeled samples to analyse next, best first. It works before there is any reference value."""

    def drawn(db: Transaction) -> SuggestionReply:
        about = work_list.asked_for(db, name, body.property, body.unit)
        by = [body.strata] if isinstance(body.strata, str) else body.strata or []
        found = draws.draw(db, name, about, body.count, body.seed, by)
        return SuggestionReply(**dict(found), property=about.name, unit=about.unit)

    if body.random and body.also:
        raise InputError("A random draw is recorded for one property; draw for each with the same seed.")
    if body.random:
        return call.write(drawn)
    if body.seed is not None or body.strata:
        raise InputError("Only a random draw has a seed or strata; set `random=true`, or leave them out.")
    with call.read() as db:
        about = work_list.asked_for(db, name, body.property, body.unit)
        asked = [about, *(work_list.asked_for(db, name, other) for other in body.also)]
        found = _suggested(call, db, name, asked, body.count)
    return call.answer(SuggestionReply(**dict(found), property=about.name, unit=about.unit))


@router.get("/work-list", response_class=Response, responses=offered(CSV))
def download_work_list(
    call: Analyst,
    name: str,
    property: Annotated[list[ShortText], Query(max_length=31, description="repeat it for a panel's properties")],
    count: Annotated[int, Query(ge=1, le=MOST_CANDIDATES)],
    unit: ShortText | None = None,
) -> Response:
    """The suggestions as a sheet to fill in and upload as reference values."""
    with call.read() as db:
        first, *others = property
        asked = [
            work_list.asked_for(db, name, first, unit),
            *(work_list.asked_for(db, name, other) for other in others),
        ]
        found = _suggested(call, db, name, asked, count)
        return csv_download(f"{name}-work-list", work_list.sheet(db, name, asked, found.sample_ids))


def _suggested(call: Call, db: Transaction, name: str, asked: list[Heading], count: int) -> Suggestions:
    """The samples that would improve an order's results most, or else those that would train the best model."""
    if {about.name for about in asked} <= placing.ordered_versions(db, name).keys():
        return planning.suggestions(call.store, db, name, asked, count)
    return work_list.suggested(db, name, asked, count)


@router.get("/split", response_model=SplitView, responses=offered(CSV))
def split_samples(
    call: Analyst,
    name: str,
    recipe: QueryRecipe,
    property: Annotated[ColumnName | None, Query(description="split only its labeled pool")] = None,
    fraction: Annotated[float, Query(gt=0, le=1)] = 2 / 3,
    count: Annotated[int | None, Query(ge=1, description="instead of a fraction")] = None,
    format: Format = "json",
) -> SplitView | Response:
    """A Kennard-Stone split, in order of selection."""
    with call.read() as db:
        selection = selected(db, name, property)
        members = selection.labeled if property else selection.members
        found = exploration.split(selection, members, count or round(fraction * len(members)), recipe)
    rows = [{"sample_id": sample, "set": part} for part, samples in found for sample in samples]
    return csv_download(f"{name}-split", rows) if format == "csv" else found


@router.get("/statistics", response_model=Description, responses=offered(CSV))
def describe_property(
    call: Analyst,
    name: str,
    property: ColumnName,
    recipe: QueryRecipe,
    fraction: Annotated[float, Query(ge=0, lt=1, description="for calibration, by Kennard-Stone; 0 for no split")] = 2
    / 3,
    format: Format = "json",
) -> Description | Response:
    """A property's statistics in the whole, calibration and validation sets."""
    with call.read() as db:
        found = exploration.describe(selected(db, name, property), fraction, recipe)
    return csv_download(f"{name}-statistics", map(dict, found.rows)) if format == "csv" else found


@router.get("/mean-spectra", response_model=MeanSpectra, responses=offered(CSV))
def average_spectra(
    call: Analyst,
    name: str,
    property: ColumnName,
    recipe: QueryRecipe,
    by: Literal["quartile", "class"] = "quartile",
    format: Format = "json",
) -> MeanSpectra | Response:
    with call.read() as db:
        found = exploration.grouped_means(selected(db, name, property), by, recipe)
    if format == "json":
        return found
    rows = [
        {"wavelength": wavelength}
        | {group.name: group.values[band] for group in found.groups}
        | ({"wavenumber": found.wavenumbers[band]} if found.wavenumbers else {})
        for band, wavelength in enumerate(found.wavelengths)
    ]
    return csv_download(f"{name}-mean-spectra", rows)


@router.get("/spectra")
def sample_spectra(
    call: Analyst,
    name: str,
    recipe: QueryRecipe,
    property: ColumnName | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> PlottedSpectra:
    """Some of the stored spectra through a recipe, thinned for plotting."""
    with call.read() as db:
        return exploration.plotted_spectra(selected(db, name, property, must_exist=False), recipe, limit)


@router.get("/scores")
def score_spectra(call: Analyst, name: str, property: ColumnName | None = None) -> PlottedScores:
    """The first two principal scores of up to 2,000 samples."""
    with call.read() as db:
        return exploration.plotted_scores(selected(db, name, property, must_exist=False))
