import pytest

from loamlight.client import Client
from tests.lab import KEY
from tests.orders.desk import train_panel


@pytest.fixture
def preparation():
    return train_panel


@pytest.fixture
def in_process(lab, monkeypatch):
    """Every typed client then talks to the lab."""
    connect = Client.__init__

    def send(request):
        return lab.http.request(
            request.method,
            request.url.raw_path.decode(),
            content=b"".join(request.stream),
            headers=dict(request.headers),
        )

    def connect_to_the_lab(client, *arguments):
        connect(client, *arguments)
        client.http.send = send

    monkeypatch.setattr(Client, "__init__", connect_to_the_lab)


@pytest.fixture
def client(in_process):
    with Client("http://testserver", KEY) as client:
        yield client
