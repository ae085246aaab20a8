"""Stocks of analysed cores against hand calculations. Nothing is trained."""

import numpy as np
import pytest

from loamlight.errors import InputError
from loamlight.schemas.surveys import SurveyDesign
from loamlight.surveys.evidence import SampleValues
from loamlight.surveys.plan import plan_of
from loamlight.surveys.summary import summarise


def surveyed(carbon, table, name="soc", unit="%", stock=None, **design):
    """Every sample with a number is analysed."""
    values, ids = np.array(carbon, float), [f"S{row}" for row in range(len(carbon))]
    table = {header: [str(cell) for cell in cells] for header, cells in table.items() if cells is not None}
    design = SurveyDesign(stock={"depth_cm": 30} | (stock or {}), **design)
    held_out = values + np.resize([0.1, -0.1], len(ids))
    found = SampleValues(values, [[] for _ in ids], held_out, np.ones(len(ids)), can_be_negative=False, method="none")
    return summarise(plan_of(design, ids, values, table, name, unit), found)


CORE = {
    "core": ["A", "a", "A"],
    "depth (cm)": ["0-10", "10 - 40 cm", "40\u201360"],
    "fine earth bulk density (g/cm3)": ["1,2", "1.5", ""],
    "coarse fragments (vol%)": ["0", "20", ""],
}
NO_DEPTH, NO_DENSITY, NO_STONES = ({header: None} for header in list(CORE)[1:])
DENSITY, STOCK = "fine earth bulk density (g/cm3)", 2 * 1.2 * 10 + 1.5 * 20 * 0.8
# The second layer has 1.2 g of fine earth and 0.53 g of stones in a cm3.
WHOLE, BY_MASS = ["1.2", "1.73", ""], ["0", f"{53 / 1.73}", ""]


def core_stock(changes, unit="%", **stock):
    return surveyed([2, 1, 0.5], CORE | changes, unit=unit, stock=stock).cores[0].stock


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ({}, {}),
        (NO_DEPTH | {"depth": ["0-100 mm", "0,1 to 0,4 m", "40cm-60cm"]}, {}),
        (NO_DEPTH | {"depth": CORE["depth (cm)"]}, {"depth_unit": "cm"}),
        (NO_DEPTH | {"top_m": ["0", "0.1", "0.4"], "bottom_m": ["0.1", "0.4", "0.6"]}, {}),
        (NO_DENSITY | {"bd fine [kg m-3]": ["1200", "1500", ""]}, {}),
        (NO_DENSITY | {"bulk_density (mg m⁻³)": ["1.2", "1.5", "n/a"]}, {"bulk_density_kind": "fine_earth"}),
        (
            NO_STONES | {"skelett": ["0", "0,2", ""]},
            {"coarse_fragments": "skelett", "coarse_fragments_unit": "fraction", "coarse_fragments_kind": "volume"},
        ),
        (NO_STONES | {"stones (% v/v)": ["0", "20", ""], "coarse sand (%)": ["5", "5", "5"]}, {}),
        (NO_DENSITY | NO_STONES | {"whole soil bulk density (g/cm3)": WHOLE, "gravel (% by weight)": BY_MASS}, {}),
        (
            NO_DENSITY | NO_STONES | {"bulk density (g/cm3)": WHOLE, "gravel (%)": BY_MASS},
            {"bulk_density_kind": "whole_soil", "coarse_fragments_kind": "mass"},
        ),
        (NO_DENSITY | {"fine earth mass per core volume (g/cm3)": ["1.2", "1.2", ""]}, {}),
        ({DENSITY: ["1.2", "1.2", ""]}, {"bulk_density_kind": "fine_earth_per_core_volume"}),
        (NO_DENSITY | NO_STONES | {"bd (g/cm3)": ["1.2", "1.2", ""], "stones (%)": ["0", "0", ""]}, {}),
    ],
)
def test_a_layer_counts_by_its_fine_earth(changes, fields):
    assert core_stock(changes, **fields) == pytest.approx(STOCK)
    assert core_stock(changes, "g kg-1", **fields) == pytest.approx(STOCK / 10)


@pytest.mark.parametrize(
    ("changes", "fields", "cause"),
    [
        ({DENSITY: ["1.2", "", ""]}, {}, "Samples S1 have no fine earth bulk density"),
        (NO_DENSITY, {}, "stock.bulk_density"),
        ({DENSITY: ["1200", "1500", ""]}, {}, "check its value and unit"),
        (NO_DENSITY | {"bd": ["1.2", "1.5", ""]}, {}, "'bd' is not stated"),
        ({"depth (cm)": ["0-10", "15-40", "40-60"]}, {}, "gap from 10 to 15 cm"),
        ({"depth (cm)": ["5-10", "10-40", "40-60"]}, {}, "gap from 0 to 5 cm"),
        ({"depth (cm)": ["0-10", "0-40", "40-60"]}, {}, "overlap"),
        ({"depth (cm)": ["10", "40", "60"]}, {}, "name no layer"),
        ({"depth (cm)": ["-2-10", "10-40", "40-60"]}, {}, "mix litter and mineral soil"),
        ({"depth (cm)": ["0-10", "30-Oct", "40-60"]}, {}, "S1 .'30-Oct'. is no number"),
        (NO_DEPTH | {"depth": ["0-10", "10-40", "40-60"]}, {}, "stock.depth_unit"),
        ({}, {"depth_unit": "mm"}, "states another unit"),
        ({DENSITY: ["1"] * 3, "coarse fragments (vol%)": ["0"] * 3}, {"depth_cm": 100}, "ends at 60 cm"),
        ({}, {"unit": "dS/m"}, "'dS/m', which a stock cannot use"),
        ({}, {"unit": "vol%"}, "which a stock cannot use"),
        ({}, {"unit": None}, "the property is not stated"),
        (NO_STONES, {}, "false if there are none"),
        (NO_STONES | {"gravel (g/kg)": ["0", "1", "2"]}, {}, "fine earth and 'gravel .g/kg.' is by mass"),
        (NO_DENSITY | {"whole soil bd (g/cm3)": WHOLE}, {}, "whole soil and .* by volume"),
        (NO_STONES | {"gravel (%)": BY_MASS}, {}, "stock.coarse_fragments_kind"),
        (NO_DENSITY | {"bulk density (g/cm3)": WHOLE}, {}, "stock.bulk_density_kind"),
        ({}, {"coarse_fragments_kind": "mass"}, "says volume"),
        ({}, {"reference_mass": 5000}, "holds 4800 t/ha of fine earth"),
        ({"core": ["A", "", "A"]}, {}, "Samples S1 have no core"),
    ],
)
def test_a_stock_is_never_guessed(changes, fields, cause):
    with pytest.raises(InputError, match=cause):
        core_stock(changes, **fields)


def resampled(depths, names=("2020", "2025"), column="year"):
    """Twenty cores of random layers, taken twice. Returns each layer's carbon, and the table."""
    rng, count = np.random.default_rng(0), 40 * len(depths)
    table = {
        column: np.repeat(names, count // 2),
        "core": np.arange(count) // len(depths) % 20,
        "depth (cm)": depths * 40,
        "fine earth density (g/cm3)": rng.uniform(1, 1.6, count).round(2),
        "stones (vol%)": rng.integers(0, 15, count),
    }
    return rng.uniform(0.5, 4, count), table


@pytest.mark.parametrize("depths", [["0-10", "10-30"], ["0-10", "10-25", "25-60"]])
def test_equivalent_mass_reads_the_cumulative_stock_at_one_mass(depths):
    carbon, table = resampled(depths)
    result = surveyed(carbon, table, by="year")
    ends = np.array([0, *(int(depth.split("-")[1]) for depth in depths)])
    per_cm = (100 * table["fine earth density (g/cm3)"] * (1 - table["stones (vol%)"] / 100)).reshape(40, -1)
    masses = np.pad(np.cumsum(per_cm * np.diff(ends), axis=1), ((0, 0), (1, 0)))
    stocks = np.pad(np.cumsum(np.diff(masses) * carbon.reshape(40, -1) / 100, axis=1), ((0, 0), (1, 0)))
    usual = np.mean([np.interp(30, ends, core) for core in masses[:20]])
    reference = usual if ends[-1] > 30 else masses[:, -1].min()
    on_mass = np.array([np.interp(reference, *core) for core in zip(masses, stocks, strict=True)])
    to_depth = np.array([np.interp(30, ends, core) for core in stocks])
    assert result.strata[0].reference_mass == pytest.approx(reference)
    assert [core.stock for core in result.cores] == pytest.approx(on_mass)
    (change,) = result.differences
    assert change.difference == pytest.approx(np.mean(on_mass[20:] - on_mass[:20]))
    assert change.fixed_depth.value == pytest.approx(np.mean(to_depth[20:] - to_depth[:20]))
    assert any("holds no more" in note for note in result.notes) == (ends[-1] == 30)


@pytest.mark.parametrize(
    ("column", "names", "campaigns", "gain"),
    [
        ("year", ["2020", "2025"], ["2020", "2025"], 0),
        ("when", ["before", "after"], ["before", "after"], 0),
        ("taken", ["spring 2020", "autumn 2025"], ["spring 2020", "autumn 2025"], 0),
        ("season", ["Spring 2020", "Autumn 2020"], ["Spring 2020", "Autumn 2020"], 0),
        ("date", ["15.03.2020", "01.10.2020"], ["15.03.2020", "01.10.2020"], 0),
        ("date", ["28 Mar 2020", "1 August 2020"], ["28 Mar 2020", "1 August 2020"], 0),
        ("phase", ["pre-liming", "post-liming"], ["pre-liming", "post-liming"], 0),
        ("sampling method", ["auger", "ring"], [], 0),
        ("tillage", ["a", "b"], [], 0),
        ("field", ["2001", "2002"], [], 6),
    ],
)
def test_compaction_is_no_gain_but_two_fields_are_compared_by_depth(column, names, campaigns, gain):
    table = {column: np.repeat(names, 3), "core": [1, 2, 3] * 2, "depth (cm)": ["0-30"] * 6}
    table["bd (g/cm3)"] = np.repeat([1.3, 1.4], 3)
    result = surveyed([1, 2, 3] * 2, table, stock={"coarse_fragments": False}, by=column)
    assert (result.campaigns, result.differences[0].difference) == (campaigns, pytest.approx(gain))
    fixed = surveyed([1, 2, 3] * 2, table, stock={"coarse_fragments": False, "comparison": "fixed_depth"}, by=column)
    assert fixed.differences[0].difference == pytest.approx(6)


def test_litter_is_kept_apart_and_implausible_layers_are_named():
    table = {
        "core": ["A", "A", "A", "B", "C"],
        "depth (cm)": ["-6--2", "-2-0", "0-30", "0-30", "0-30"],
        "bd (g/cm3)": [0.05, 0.1, 1.2, 1.3, 0.2],
    }
    result = surveyed([45, 40, 2, 37.2, 45], table, stock={"coarse_fragments": False})
    assert [(core.stock, core.litter) for core in result.cores] == pytest.approx(
        np.array([(72, 17), (1450.8, 0), (270, 0)])
    )
    assert (result.rows[0].litter, result.rows[0].scanned) == (pytest.approx(17 / 3), 3)
    assert "implausible, and count as they stand: S3 (too dense for so much carbon)." in result.notes[0]
    unknown = surveyed([np.nan, 40, 2, 2, 2], table, stock={"coarse_fragments": False})
    assert (unknown.rows[0].litter, unknown.cores[0].stock) == (None, pytest.approx(72))
    assert "S4 (too light for a mineral soil)" in unknown.notes[0]


FARM = {"core": range(7), "depth (cm)": ["0-30"] * 7, "bd (g/cm3)": [1] * 7, "stratum": [*"aaa", *"BbBB"]}
CARBON = np.array([1, 2, 4, 5, 6, 8, 9])


@pytest.mark.parametrize(
    ("columns", "strata"),
    [
        ({"area (ha)": [90, "", "", 10, 10, 10, 10]}, None),
        ({"size": ["0,9 km2"] * 3 + ["100000 m2"] * 4}, {"areas": "size"}),
        ({}, {"areas": {"A": 90, "b": 10}}),
    ],
)
def test_strata_are_weighted_by_area_and_their_variances_by_its_square(columns, strata):
    row = surveyed(CARBON, FARM | columns, stock={"coarse_fragments": False}, strata=strata).rows[0]
    first, second = 30 * CARBON[:3], 30 * CARBON[3:]
    assert row.mean == pytest.approx(0.9 * first.mean() + 0.1 * second.mean())
    assert row.workings.sampling_variance == pytest.approx(0.81 * first.var(ddof=1) / 3 + 0.01 * second.var(ddof=1) / 4)
    assert (row.total.area_ha, row.total.tonnes_co2.upper) == pytest.approx((100, row.upper * 100 * 44 / 12))


@pytest.mark.parametrize(("name", "in_co2"), [("organic carbon", True), ("c_org", True), ("som", False), ("n", False)])
def test_only_carbon_has_a_total_in_co2(name, in_co2):
    total = surveyed(CARBON, FARM, name, stock={"coarse_fragments": False}, strata={"areas": 12}).rows[0].total
    assert (total.tonnes.value, bool(total.tonnes_co2)) == (pytest.approx(12 * 30 * CARBON.mean()), in_co2)


@pytest.mark.parametrize(
    ("columns", "design", "cause"),
    [
        ({}, {"strata": {"areas": {"a": 90}}}, "strata that have samples are a, B"),
        ({}, {"strata": {"areas": {"a": 9, "b": 1, "c": 5}}}, "names a, b, c"),
        ({"area (ha)": [9, 8, 9, 1, 1, 1, 1]}, {}, "has: 8 ha, 9 ha"),
        ({"area": ["1,200 ha"] * 3 + ["850 ha"] * 4}, {}, "decimals or thousands"),
        ({"year": [2020] * 6 + [""]}, {"by": "year", "strata": {"areas": 9}}, "S6 have no year"),
        ({"area": [9, 9, 9, 1, 1, 1, 1]}, {}, "strata.area_unit"),
        ({"area (ha)": [1] * 7, "stratum": [*"aaabbb", ""]}, {}, "S6 have no stratum"),
        ({"area (ha)": [1] * 7, "year": [2020] * 5 + [2025] * 2}, {"by": "year"}, "a have no sample in 2025"),
    ],
)
def test_an_area_is_never_guessed(columns, design, cause):
    with pytest.raises(InputError, match=cause):
        surveyed(CARBON, FARM | columns, stock={"coarse_fragments": False}, **design)


def test_the_cores_of_two_years_make_one_stock_only_on_request():
    table, stock = FARM | {"year": [2020] * 5 + [2021] * 2}, {"coarse_fragments": False}
    with pytest.raises(InputError, match="more than one year"):
        surveyed(CARBON, table, stock=stock)
    assert surveyed(CARBON, table, stock=stock, campaign=False).rows[0].mean == pytest.approx(30 * CARBON.mean())


def test_fields_that_number_their_cores_alike_share_none():
    table = FARM | {"stratum": None, "core": [1, 2, 1, 2, 1, 2, 3], "field": [*"EEWWEEE"], "area (ha)": [*"4499444"]}
    table["year"] = [2020] * 4 + [2025] * 3
    result = surveyed(CARBON, table, stock={"coarse_fragments": False}, by=["field", "year"])
    assert (result.rows[0].sampling_units, result.differences[0].pairs) == (4, 2)
    assert "samples of W, so the change of the whole compares different land" in result.notes[0]
    assert "area (ha) weights nothing" in result.notes[1]
