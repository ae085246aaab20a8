"""A typed client for a running service."""

from loamlight.client.administration import Administration
from loamlight.client.datasets import Datasets
from loamlight.client.models import Models
from loamlight.client.orders import Orders
from loamlight.client.predictions import Predictions
from loamlight.client.studies import Studies
from loamlight.client.surveys import Surveys
from loamlight.errors import JobFailedError


class Client(Datasets, Models, Orders, Predictions, Studies, Surveys, Administration):
    """A connection to a running service, with a method for each thing that its API does.

    Use it in a `with` block, which closes the connection. After an outage a request is tried twice more.

    Args:
        url: The service's address, such as `http://127.0.0.1:8000`.
        key: An API key. Its role decides which methods are allowed.
        timeout: Seconds to wait for a reply.

    Raises:
        InputError: From any method whose request is refused. A missing thing raises `NotFoundError`, a contradiction
            `ConflictError`, and a bad key `UnauthenticatedError` or `ForbiddenError`, all from `loamlight.errors`.
        UnavailableError: If the service does not answer.
    """


__all__ = ["Client", "JobFailedError"]
