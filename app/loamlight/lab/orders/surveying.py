"""An order's results, as the values of a survey's samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from loamlight.errors import InputError, listed
from loamlight.lab.datasets.selection import Selection
from loamlight.lab.orders import placing
from loamlight.lab.predictions.control_soils import control_of, marked
from loamlight.schemas.orders import Bounded, OrderResult
from loamlight.surveys.evidence import SampleValues

SMALLEST_ERROR = 0.01  # of the largest, for an interval that a floor or a ceiling has squeezed


def without_controls(selection: Selection) -> Selection:
    """A control soil that was scanned with an order is no part of its land, and has no result."""
    controls = marked(selection.db) if placing.lookup(selection.db, selection.dataset.name) else set()
    return replace(selection, members=[member for member in selection.members if not control_of(member.name, controls)])


def values_of(results: Sequence[OrderResult]) -> SampleValues:
    """From one property's results, in the survey's order. An interval's longer side gives the standard error."""
    estimates = [result.held_out if result.source == "analysis" else result for result in results]
    reaches = np.array([_reach(estimate) for estimate in estimates])
    if not (reaches > 0).any():
        raise InputError(
            "The order's estimates have no intervals, so its mean can have none; lower the order's `level`, or scan"
            " rejected samples again."
        )
    reaches = np.maximum(np.nan_to_num(reaches, nan=np.nanmedian(reaches)), SMALLEST_ERROR * np.nanmax(reaches))
    values = np.array([result.value for result in results], float)
    doubted = [result.sample_id for result in results if "doubtful_analysis" in result.flags]
    return SampleValues(
        values=values,
        flags=[result.flags for result in results],
        held_out=np.array([result.held_out.value if result.held_out else None for result in results], float),
        error_sizes=reaches / stats.norm.ppf((1 + results[0].level) / 2),
        can_be_negative=bool((values < 0).any()),
        method="order",
        are_final=True,
        notes=[f"The analyses of {listed(doubted)} are in doubt, and count as they stand."] if doubted else [],
    )


def _reach(estimate: Bounded | OrderResult | None) -> float:
    if estimate is None or estimate.value is None or estimate.lower is None or estimate.upper is None:
        return np.nan
    return max(estimate.upper - estimate.value, estimate.value - estimate.lower)
