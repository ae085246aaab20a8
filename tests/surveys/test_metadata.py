"""Spans, coordinates and sampling units, as people type them."""

import numpy as np
import pytest

from loamlight.errors import InputError
from loamlight.surveys import sampling_units
from loamlight.surveys.coordinates import degrees, places_of
from loamlight.surveys.metadata import comparable_spans, span_in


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


def test_a_point_at_the_origin_is_a_missing_one_unless_the_grid_is_local():
    def placed(east, north, cells):
        return np.isfinite(places_of({east: cells, north: cells}, ["a", "b", "c"]).points[:, 0]).tolist()

    assert placed("lon", "lat", ["0", "13.4", "13.5"]) == [False, True, True]
    assert placed("x", "y", ["0", "500100", "500200"]) == [False, True, True]
    assert placed("x", "y", ["0", "10", "50"]) == [True, True, True]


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
    assert list(sampling_units.measured_levels(table, [f"S{row}" for row in rows], values, None)) == ["bohrung"]


def test_sites_are_the_units_where_each_numbers_its_cores_anew():
    table = {"site": [f"{row // 6}" for row in range(60)], "core": ["1", "1", "2", "2", "3", "3"] * 10}
    levels = sampling_units.named_levels(table, places_of(table, ["S"] * 60))
    assert sampling_units.count(levels["core"]) == 30
    assert sampling_units.coarsest(levels, np.zeros(60, int)).column == "site"
