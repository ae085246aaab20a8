"""Depths, densities, coordinates and sampling units, as people type them."""

import numpy as np
import pytest

from loamlight.errors import InputError
from loamlight.surveys import Stock, units
from loamlight.surveys.coordinates import degrees, places_of
from loamlight.surveys.metadata import comparable_spans, span_in
from loamlight.surveys.stocks import layers_of

CORE = {
    "core": ["A", "a", "A"],
    "depth (cm)": ["0-10", "10 - 40 cm", "40\u201360"],
    "bulk density (g/cm3)": ["1,2", "1.5", ""],
    "coarse fragments (%)": ["0", "20", ""],
}
FACTORS = [1.2 * 10, 1.5 * 20 * 0.8, 0]


def factors(changes=None, unit="%", **fields):
    """A header given as None is dropped."""
    table = {header: cells for header, cells in (CORE | (changes or {})).items() if cells}
    return layers_of(Stock(**{"depth_cm": 30} | fields), table, ["a", "b", "c"], np.zeros(3, int), unit).factors


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ({}, {}),
        ({"depth (cm)": None, "depth": ["0-100 mm", "0,1 to 0,4 m", "40cm-60cm"]}, {}),
        ({"depth (cm)": None, "depth": CORE["depth (cm)"]}, {"depth_unit": "cm"}),
        ({"depth (cm)": None, "top_m": ["0", "0.1", "0.4"], "bottom_m": ["0.1", "0.4", "0.6"]}, {}),
        ({"bulk density (g/cm3)": None, "bd [kg m-3]": ["1200", "1500", ""]}, {}),
        ({"bulk density (g/cm3)": None, "bulk_density (Mg m⁻³)": ["1.2", "1.5", "n/a"]}, {}),
        (
            {"coarse fragments (%)": None, "skelett": ["0", "0,2", ""]},
            {"coarse_fragments": "skelett", "coarse_fragments_unit": "fraction"},
        ),
        ({"coarse fragments (%)": None, "stones (vol %)": ["0", "20", ""]}, {}),
    ],
)
def test_a_layer_counts_by_its_fine_earth(changes, fields):
    assert factors(changes, **fields) == pytest.approx(FACTORS)
    assert factors(changes, "g kg-1", **fields) == pytest.approx(np.divide(FACTORS, 10))


@pytest.mark.parametrize(
    ("changes", "fields", "cause"),
    [
        ({"bulk density (g/cm3)": ["1.2", "", ""]}, {}, "Samples b have no bulk density"),
        ({"bulk density (g/cm3)": None}, {}, "stock.bulk_density"),
        ({"bulk density (g/cm3)": ["1200", "1500", ""]}, {}, "check its value and unit"),
        ({"bulk density (g/cm3)": None, "bd": ["1.2", "1.5", ""]}, {}, "'bd' is not stated"),
        ({"depth (cm)": ["0-10", "15-40", "40-60"]}, {}, "gap from 10 to 15 cm"),
        ({"depth (cm)": ["5-10", "10-40", "40-60"]}, {}, "gap from 0 to 5 cm"),
        ({"depth (cm)": ["0-10", "0-40", "40-60"]}, {}, "overlap"),
        ({"depth (cm)": ["10", "40", "60"]}, {}, "name no layer"),
        ({"depth (cm)": ["0-10", "30-Oct", "40-60"]}, {}, "b .'30-Oct'. is no number"),
        ({"depth (cm)": None, "depth": ["0-10", "10-40", "40-60"]}, {}, "stock.depth_unit"),
        ({}, {"depth_unit": "mm"}, "states another unit"),
        ({}, {"depth_cm": 100}, "ends at 60 cm"),
        ({}, {"unit": "dS/m"}, "'dS/m', which a stock cannot use"),
        ({}, {"unit": None}, "the property is not stated"),
        ({"coarse fragments (%)": None}, {}, "false if there are none"),
        ({"coarse fragments (%)": None, "gravel (% by weight)": ["0", "1", "2"]}, {}, "by mass"),
        ({"core": ["A", "", "A"]}, {}, "Samples b have no core"),
    ],
)
def test_a_stock_is_never_guessed(changes, fields, cause):
    with pytest.raises(InputError, match=cause):
        factors(changes, **fields)


@pytest.mark.parametrize("cell", ["2020-05", "2020-05-17", "1,234.5", "topsoil", "<30", "1e999", "0 mm-3 cm", "30+"])
def test_what_is_no_span_is_not_read(cell):
    assert span_in(cell) is None


@pytest.mark.parametrize(("cells", "cause"), [(["1,200", "900"], "thousands"), (["0-10 cm", "0-1 m"], "mixes")])
def test_a_range_is_not_applied_to_doubtful_numbers(cells, cause):
    with pytest.raises(InputError, match=cause):
        comparable_spans("height", cells, ["a", "b"])


def test_latitudes():
    for cell in ("-33,87", "33.87 S", "s 33.87°", "33°52'12\"S", "33° 52,2' S", "\u221233.87"):
        assert degrees(cell, "NS", 90) == pytest.approx(-33.87), cell
    for cell in ("", "133", "33 E", "-33 S", "33°72'", "north"):
        assert np.isnan(degrees(cell, "NS", 90)), cell


@pytest.mark.parametrize(
    ("east", "north", "kind"),
    [
        ("lon", "lat", "degrees"),
        ("long", "lat", "degrees"),
        ("gps_longitude (°)", "gps_latitude (°)", "degrees"),
        ("decimallongitude", "decimallatitude", "degrees"),
        ("point_x", "point_y", "projected"),
        ("easting (m)", "northing (m)", "projected"),
    ],
)
def test_coordinates_are_found_and_faulty_ones_named(east, north, kind):
    places = places_of({north: ["52,5", "?!"], east: ["13.4", "13.5"]}, ["a", "b"])
    assert (places.kind, places.points[0].tolist()) == (kind, [13.4, 52.5])
    assert "Samples b have an unreadable" in places.notes[0]


def test_units_are_found_under_any_header_but_layers_and_amounts_are_none():
    rng, rows = np.random.default_rng(0), np.arange(120)
    values = rng.normal(size=12)[rows // 10] + rows % 10 / 3
    columns = {
        "bohrung": rows // 10,
        "depth": rows % 10,
        "tray": rng.permutation(120) // 4,
        "clay": (values * 3).round(),
    }
    table = {name: [f"{cell:g}" for cell in cells] for name, cells in columns.items()}
    assert list(units.measured_levels(table, [f"S{row}" for row in rows], values, None)) == ["bohrung"]
