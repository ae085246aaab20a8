from fastapi import Response

from loamlight.api import access
from loamlight.api.access import Predictor
from loamlight.api.intake import JsonSpectra, described, receive
from loamlight.api.parameters import FormRecipe, Sent
from loamlight.errors import TooLargeError
from loamlight.schemas.base import Body
from loamlight.schemas.uploads import Preview, PreviewedScan
from loamlight.spectra import Recipe
from loamlight.spectra.scan import as_spectra, rows_by_grid

router = access.router("/v1/spectra", "spectra")

MOST_VALUES = 12_000_000


class PreviewFields(Body):
    recipe: FormRecipe = None


class PreviewBody(JsonSpectra, PreviewFields):
    pass


@router.post("/preview", response_model=Preview, openapi_extra=described(PreviewFields, PreviewBody))
def preview(call: Predictor, sent: Sent) -> Response:
    """Show how scans are read, and what a recipe makes of them. Nothing is stored."""
    reading, fields = receive(call.store, sent, PreviewFields, PreviewBody, spectra_only=True)
    recipe, shown, notes, size = Recipe.of(fields.recipe or []), {}, dict.fromkeys(reading.notes), 0
    for rows in rows_by_grid(reading.scans):
        scans = [reading.scans[row] for row in rows]
        size += len(rows) * len(recipe.apply(as_spectra(scans[:1])).wavelengths)
        if size > MOST_VALUES:
            raise TooLargeError(f"A preview holds at most {MOST_VALUES:,} values; send fewer scans.")
        processed = recipe.apply(as_spectra(scans))
        notes |= dict.fromkeys(processed.notes)
        wavelengths = processed.wavelengths.tolist()
        for row, scan, values in zip(rows, scans, processed.values.tolist(), strict=True):
            shown[row] = PreviewedScan.model_construct(
                sample_id=scan.sample_id,
                wavelengths=wavelengths,
                values=values,
                splices=list(scan.splices),
                instrument=scan.instrument,
                warnings=list(scan.warnings),
            )
    spectra = [shown[row] for row in range(len(shown))]
    return access.as_json(
        Preview(
            spectra=spectra,
            read=reading.sources,
            columns=reading.columns,
            mappings_used=reading.mappings_used,
            notes=list(notes),
        )
    )
