import pytest

from tests.orders.desk import train_panel


@pytest.fixture
def lab(lab):
    train_panel(lab)
    return lab
