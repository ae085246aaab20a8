import numpy as np
import pytest

from loamlight.errors import TooLargeError
from tests.files import jcamp_file
from tests.readers.support import assert_spectra, ids, read, refusal

AXIS = {"FIRSTX": 4000, "LASTX": 2400, "NPOINTS": 17, "YFACTOR": 0.001}
NM = 1e7 / np.linspace(4000, 2400, 17)
STORED = [500, 510, 520, 520, 520, 520, *range(505, 354, -15)]
PLAIN = "4000 " + " ".join(map(str, STORED))


@pytest.mark.parametrize(
    "table",
    [
        PLAIN,
        "4000+500+510+520+520+520+520 $$ packed\n3400" + "".join(f"+{value}" for value in STORED[6:]),
        "4000 " + ",".join(f"{value:.2E}" for value in STORED),
        "4000E00E10E20V\n3400E05D90D75D60D45D30D15D00C85C70C55",
        "4000 E00J0T%U\n3500 E20j5S1\n2400 C55",
    ],
    ids=["plain", "packed", "exponents", "squeezed", "differences"],
)
def test_every_form_of_numbers(table):
    reading = read({"A1.jdx": jcamp_file(table, **AXIS)})
    assert_spectra(reading, np.array(STORED) / 1000, wavelengths=NM)
    assert ids(reading) == ["A1"]
    assert reading.sources[0].range == "4000-2400 cm-1 (2500-4166.67 nm)"


@pytest.mark.parametrize("units", ["ABSORBANCE", "A", "Abs"])
def test_pairs_and_a_stated_quantity(units):
    pairs = jcamp_file("4,1; 5,2\n6, 1", form="XYPOINTS=(XY..XY)", XUNITS="NANOMETERS", XFACTOR=100, YUNITS=units)
    assert_spectra(read(pairs, quantity="percent"), [0.1, 0.01, 0.1], wavelengths=[400, 500, 600])


@pytest.mark.parametrize("link", [True, False])
def test_several_spectra_are_named_by_their_titles(link):
    content = b"".join(jcamp_file(PLAIN, TITLE=title, **AXIS) for title in "AB")
    if link:
        content = b"##TITLE=all\n##JCAMP-DX=5.01\n##DATA TYPE=LINK\n##BLOCKS=2\n" + content + b"##END=\n"
    assert ids(read(content)) == ["A", "B"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (jcamp_file(PLAIN, **AXIS)[:-12], "truncated"),
        (jcamp_file(PLAIN[:-4], **AXIS), "16 points"),
        (jcamp_file("4000 E00J0T%U\n3500 E21j5S1", **AXIS), "damaged"),
        (jcamp_file(PLAIN), "NPOINTS"),
        (jcamp_file(PLAIN.replace(" 505", "\n3900 505"), **AXIS), "starts at 3900, where"),
        (jcamp_file(PLAIN, **AXIS | {"FIRSTX": 2400, "LASTX": 4000}), "starts at 4000, where"),
        (jcamp_file(PLAIN, YUNITS="%T", **AXIS), "transmittance"),
        (jcamp_file(PLAIN, YUNITS="TRANSMITTANCE", **AXIS), "transmittance"),
        (jcamp_file(PLAIN, YUNITS="KUBELKA-MUNK", **AXIS), "Kubelka-Munk"),
        (jcamp_file(PLAIN, XUNITS="HZ", **AXIS), "'HZ'"),
        (jcamp_file("400,1", form="PEAK TABLE=(XY..XY)"), "not peaks"),
    ],
)
def test_refusals(content, cause):
    assert cause in refusal(content)


def test_a_repeat_count_cannot_fill_the_memory():
    with pytest.raises(TooLargeError):
        read(jcamp_file("4000 E00s999999999999", **AXIS))
