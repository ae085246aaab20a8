"""The calibration report."""

from datetime import UTC, datetime

from loamlight.documents import figures
from loamlight.documents.rendering import DOCUMENTS
from loamlight.schemas.models import VersionDetail
from loamlight.spectra.region import REGIONS
from loamlight.studies.reference_values import statistics


def calibration_report(model: VersionDetail) -> str:
    sets = figures.sets_of(model)
    return DOCUMENTS.get_template("report.html").render(
        model=model,
        printed_at=datetime.now(UTC),
        statistics=[statistics(name, samples.reference) for name, samples in sets.items()],
        agreement=[figures.agreement(model, name, samples) for name, samples in sets.items()],
        importance=figures.importance(model),
        strongest=figures.strongest_bands(model),
        parameters=figures.parameters(model),
        region=REGIONS[model.region],
        trace=figures.trace(model),
    )
