"""What was borrowed and what it gained, as a record and in plain words."""

from collections.abc import Sequence
from math import isfinite

from loamlight.arrays import Floats
from loamlight.calibration.borrowing.priors import ArchivePrior
from loamlight.calibration.borrowing.widening import unconfirmed_error
from loamlight.calibration.metrics import rmse
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.training.trial import Trial
from loamlight.errors import InputError
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.borrowing.archive_model import FEWEST_SOILS, LEAST_SKILL
from loamlight.schemas.borrowing import Borrowed, Lent
from loamlight.spectra.region import coverage

NOTHING_BORROWED = (
    f"So a calibration needs at least {FEWEST_LABELS} labeled samples; add reference values, or borrow from another"
    " data set."
)
UNCONFIRMED = (
    "With {count} of the {needed} reference values that validation needs, the error to expect ({error:.3g}) and the"
    " intervals come from the archive's own held-out sites, enlarged if the local values err more. They may be far too"
    " small for another instrument or kind of soil, so every result is for review. Ask for suggestions of which"
    " samples to analyse first, and train again."
)


def of(priors: Sequence[ArchivePrior], trial: Trial, y: Floats) -> Borrowed | None:
    """Report what a trial borrowed. One that borrowed nothing, and has too few labels of its own, is refused."""
    if not isinstance(model := trial.regressor, Borrowing):
        return None
    archives = _archives(priors, model)
    borrowed = Borrowed(archives=archives, error_without=None, gain=None, unconfirmed_error=None, summary="")
    sentences = list(map(_sentence, archives))
    if len(y) < FEWEST_LABELS:
        if not model.localised_:
            raise InputError(" ".join([*sentences, NOTHING_BORROWED]))
        borrowed.unconfirmed_error = error = unconfirmed_error(priors, model, trial.cross_validated, y)
        sentences.append(UNCONFIRMED.format(count=len(y), needed=FEWEST_LABELS, error=error))
    elif trial.gain and (gained := trial.gain.cross_validation) is not None:
        error, without = rmse(trial.cross_validated, y), rmse(trial.supervised, y)
        borrowed.error_without, borrowed.gain = without, gained
        change = f"{abs(gained):.0f}% {'lower' if gained > 0 else 'higher'}" if abs(gained) >= 0.5 else "the same"
        sentences.append(
            f"The cross-validated error is {error:.3g} with borrowing and {without:.3g} without: {change}."
        )
    borrowed.summary = " ".join(sentences)
    return borrowed


def confirmed(borrowed: Borrowed) -> Borrowed:
    """Drop the warning from the summary, for a version that a correction has since checked."""
    return borrowed.model_copy(update={"summary": " ".join(map(_sentence, borrowed.archives))})


def _archives(priors: Sequence[ArchivePrior], model: Borrowing) -> list[Lent]:
    used = dict(zip(model.used_priors_, model.localised_, strict=True))
    shares = dict(zip(model.used_priors_, model.shares_[1:].tolist(), strict=True))
    found = []
    for number, prior in enumerate(priors):
        archive, learned, localised = prior.archive, prior.model, used.get(number)
        found.append(
            Lent(
                dataset=archive.name,
                property=archive.property,
                unit=archive.unit,
                conversion=archive.conversion,
                digest=archive.digest,
                soils=learned.soils,
                also_in_project=prior.also_in_project,
                range=coverage(learned.bands),
                archive_r2=learned.skill if isfinite(learned.skill) else None,
                share=round(shares.get(number, 0), 4),
                reading=localised.reading if localised else None,
                unit_factor=localised.factor if localised and localised.reading == "in_another_unit" else None,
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
        f" up to {lent.share:.0%} of each estimate.{left_out}"
    )


def _why_not(lent: Lent) -> str:
    if lent.archive_r2 is None:
        return f"fewer than {FEWEST_SOILS} of its soils with differing values were left"
    if lent.archive_r2 < LEAST_SKILL:
        return "its spectra do not predict its own values"
    return "this project's reference values are explained better without it"
