"""What an earlier release stored is brought up to date, step by step, before today's classes see it."""

from collections.abc import Sequence
from typing import TypeVar

from loamlight.errors import InputError

Step = TypeVar("Step")


def steps_from(written: object, steps: Sequence[Step], what: str) -> Sequence[Step]:
    """Return the steps that bring format `written` up to date. The first of `steps` reads format 1, and so on."""
    if not isinstance(written, int) or not 1 <= written <= len(steps) + 1:
        raise InputError(
            f"{what} has format {written}, and this release reads up to {len(steps) + 1}; upgrade Loamlight."
        )
    return steps[written - 1 :]
