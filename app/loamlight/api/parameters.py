"""Parameters that several routes take."""

import json
from typing import Annotated, Any

from fastapi import Depends, Path, Query
from pydantic import BeforeValidator

from loamlight.api import json_limits
from loamlight.api.payloads import Payload, payload_of
from loamlight.spectra import RecipeSpec
from loamlight.store.queries import Window

LARGEST_ID = 2**31 - 1


async def _window(
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100, offset: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0
) -> Window:
    return Window(limit, offset)


def json_in_text(value: Any) -> Any:
    """Parse a list of steps that a form or a query carries as text."""
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return value
    json_limits.REQUEST.enforce(value.encode(errors="replace"))
    try:
        return json.loads(value)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


Paging = Annotated[Window, Depends(_window)]
Sent = Annotated[Payload, Depends(payload_of)]
Number = Annotated[int, Path(ge=0, le=LARGEST_ID)]
VersionNumber = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Version = Annotated[int | None, Query(ge=1, le=LARGEST_ID, description="by default the one that is served")]
FormRecipe = Annotated[RecipeSpec | None, BeforeValidator(json_in_text)]
