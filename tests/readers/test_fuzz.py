from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loamlight.errors import InputError
from tests.readers import fuzz
from tests.readers.support import read

pytestmark = pytest.mark.slow


CELLS = ["", "id", "Wavelength", "soc", "property", "value", "400", "500", "0.4", "1,5", "A", '"', "NA", "%", "unit"]


@pytest.mark.parametrize("upload", fuzz.seeds())
def test_damaged_files_give_a_sound_reading_or_a_refusal(upload):
    fuzz.run(upload, range(150))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6), st.sampled_from(",;\t "))
def test_any_arrangement_of_cells_gives_a_reading_or_a_refusal(rows, separator):
    with suppress(InputError):
        read("\n".join(map(separator.join, rows)))
