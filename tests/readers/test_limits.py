"""A few kilobytes must not become much work or storage, however they are packed."""

import gzip

import pytest

from loamlight.errors import TooLargeError
from tests.files import jcamp_file, xlsx_file, zip_file
from tests.readers.support import read

pytestmark = pytest.mark.slow


FLAT = jcamp_file("4000 E00T0000", FIRSTX=4000, LASTX=400, NPOINTS=20_000, YFACTOR=0.001)


@pytest.mark.parametrize(
    ("content", "things"),
    [
        (lambda: zip_file({"a.jdx": FLAT * 2000}), "band values"),
        (lambda: zip_file({"a.zip": zip_file({f"{number}.jdx": FLAT for number in range(200)})}), "band values"),
        (
            lambda: gzip.compress(
                ("id," + ",".join(map(str, range(400, 2400))) + ("\nA" + ",.5" * 2000) * 2000).encode()
            ),
            "band values",
        ),
        (lambda: gzip.compress(b"id,400,500\n" + b"A,20,30\n" * 6000), "scans"),
        (lambda: gzip.compress(b"id,soc\n" + b"A,1\n" * 12_000), "reference values"),
        (lambda: gzip.compress(b"id,soc\n" + b"A,1\n" * 1_000_000), "cells|rows"),
        (lambda: gzip.compress(b"id,note\n" + (b"A," + b"x" * 2000 + b"\n") * 20_000), "unpacked"),
        (lambda: gzip.compress(zip_file({f"{number}.log": b"" for number in range(5000)})), "files"),
        (lambda: xlsx_file({"Lab": [["id"], *[[]] * 19_000, [*[None] * 1000, 1]]}), "far from the table"),
    ],
)
def test_an_upload_holds_only_what_is_in_proportion_to_its_size(content, things):
    with pytest.raises(TooLargeError, match=things):
        read(content())


def test_one_long_spectrum_in_a_small_file_is_read():
    assert len(read(FLAT).scans[0].wavelengths) == 20_000
