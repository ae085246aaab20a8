"""A typed client for a running service."""

from loamlight.client.administration import Administration
from loamlight.client.datasets import Datasets
from loamlight.client.models import Models
from loamlight.client.predictions import Predictions
from loamlight.client.surveys import Surveys
from loamlight.client.upkeep import Upkeep
from loamlight.errors import JobFailedError


class Client(Datasets, Models, Predictions, Surveys, Upkeep, Administration):
    """A refusal raises the same error as in `loamlight.errors`."""


__all__ = ["Client", "JobFailedError"]
