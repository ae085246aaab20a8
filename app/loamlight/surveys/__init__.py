"""From samples to an area: means, differences and stocks, with intervals that include the model's error."""

from loamlight.schemas.surveys import Stock, Strata
from loamlight.surveys.evidence import Drawn
from loamlight.surveys.procedure import survey

__all__ = ["Drawn", "Stock", "Strata", "survey"]
