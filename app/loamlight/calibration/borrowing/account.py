"""What was borrowed and what it gained, as a record and in plain words."""

from collections.abc import Sequence
from math import isfinite

from loamlight.calibration.borrowing.lenders import Lender
from loamlight.calibration.metrics import gain
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.borrowing.lesson import FEWEST_SOILS, LEAST_SKILL
from loamlight.schemas.borrowing import Borrowed, Lent
from loamlight.spectra.region import coverage

UNCONFIRMED = (
    "With {count} of the {needed} reference values that validation needs, the error to expect ({error:.3g}) and the"
    " intervals come from the archive's own held-out sites, enlarged if the local values err more. They may be far too"
    " small for another instrument or kind of soil, so every result is for review. Ask for suggestions of which"
    " samples to analyse first, and train again."
)


def validated(lenders: Sequence[Lender], model: Borrowing, error: float, error_without: float) -> Borrowed:
    """`error_without` is NaN if some fold had no `auto`, since its values were all equal."""
    archives = _archives(lenders, model)
    sentences, gained = [_sentence(own) for own in archives], None
    if isfinite(error_without) and (gained := gain(error, error_without)) is not None:
        change = f"{abs(gained):.0f}% {'lower' if gained > 0 else 'higher'}" if abs(gained) >= 0.5 else "the same"
        sentences.append(
            f"The cross-validated error is {error:.3g} with borrowing and {error_without:.3g} without: {change}."
        )
    summary = " ".join(sentences)
    return Borrowed(
        archives=archives,
        error_without=None if gained is None else error_without,
        gain=gained,
        unconfirmed_error=None,
        summary=summary,
    )


def unconfirmed(lenders: Sequence[Lender], model: Borrowing, error: float, labeled: int) -> Borrowed:
    archives = _archives(lenders, model)
    summary = " ".join(
        [*map(_sentence, archives), UNCONFIRMED.format(count=labeled, needed=FEWEST_LABELS, error=error)]
    )
    return Borrowed(archives=archives, error_without=None, gain=None, unconfirmed_error=error, summary=summary)


def confirmed(borrowed: Borrowed) -> Borrowed:
    """For a version that a correction has since checked."""
    return borrowed.model_copy(update={"summary": " ".join(map(_sentence, borrowed.archives))})


def _archives(lenders: Sequence[Lender], model: Borrowing) -> list[Lent]:
    loans = dict(zip(model.lenders_, model.loans_, strict=True))
    shares = dict(zip(model.lenders_, model.shares_[1:].tolist(), strict=True))
    found = []
    for number, lender in enumerate(lenders):
        archive, lesson, loan = lender.archive, lender.lesson, loans.get(number)
        found.append(
            Lent(
                dataset=archive.name,
                property=archive.property,
                unit=archive.unit,
                conversion=archive.conversion,
                digest=archive.digest,
                soils=lesson.soils,
                also_in_project=lender.also_in_project,
                range=coverage(lesson.bands),
                archive_r2=lesson.skill if isfinite(lesson.skill) else None,
                share=round(shares.get(number, 0), 4),
                reading=loan.reading if loan else None,
                unit_factor=loan.factor if loan and loan.reading == "in_another_unit" else None,
            )
        )
    return found


def _sentence(lent: Lent) -> str:
    shared = lent.also_in_project
    left_out = f" Left out of it, as this project holds them or their group: {shared:,}." if shared else ""
    if lent.reading is None:
        return f"Nothing was borrowed from {lent.dataset}: {_why_not(lent)}.{left_out}"
    how = {
        "as_it_is": "with their values taken as they are",
        "in_another_unit": f"with their values divided by {lent.unit_factor or 1:.3g} to match this project's",
        "as_a_trend": "as a trend only, as suits another instrument or reference method",
    }[lent.reading]
    converted = f"converted from {lent.unit} and then " if lent.conversion != 1 else ""
    return (
        f"Borrowed from {lent.soils:,} soils of {lent.dataset} over {lent.range}, {converted}{how}; that carries"
        f" {lent.share:.0%} of each estimate.{left_out}"
    )


def _why_not(lent: Lent) -> str:
    if lent.archive_r2 is None:
        return f"fewer than {FEWEST_SOILS} of its soils with differing values were left"
    if lent.archive_r2 < LEAST_SKILL:
        return "its spectra do not predict its own values"
    return "this project's reference values are explained better without it"
