import pytest

from loamlight.readers.tables.headers import property_in
from loamlight.schemas.units import ceiling, conversion, same_method, same_unit

ALIKE = [
    [
        *("%", "wt%", "wt. %", "% w/w", "% (m/m)", "percent", "g/100g", "g/100 g", "g 100g-1", "dag/kg"),
        *("% DM", "% TS", "M.-%", "% C", "w.pct"),
    ],
    [
        *("g/kg", "g kg-1", "g·kg⁻¹", "g kg^-1", "g kg\u20131", "g per kg", "G/KG", "mg/g", "‰"),
        *("g C/kg", "g C kg-1", "g/kg soil", "g/kg TS"),
    ],
    ["mg/kg", "ppm", "µg/g", "ug g-1", "g/t", "mg P/kg", "mcg/g"],
    [
        *("cmolc/kg", "cmol+/kg", "cmol⁺/kg", "cmol(+)/kg", "cmol (+)/kg", "cmol (+) kg-1", "cmol_c/kg"),
        *("me/100g", "m.e./100g", "meq/100 g", "meq%", "mval/100g"),
    ],
    ["mmolc/kg", "meq/kg"],
    ["mmol/kg", "µmol/g"],
    ["dS/m", "dS m-1", "mS/cm", "mmhos/cm"],
    ["g/cm3", "g cm⁻³", "g/cc", "Mg/m3", "Mg m-3", "t/m³", "kg/L"],
    ["vol%", "% v/v", "cm3/100cm3"],
    ["mg/L", "mg/dm3", "µg/mL"],
    ["kPa", "KPA"],
]


def test_spellings_are_one_unit_and_no_other():
    numbered = [(number, spelling) for number, spellings in enumerate(ALIKE) for spelling in spellings]
    for number, spelling in numbered:
        assert [other for _, other in numbered if same_unit(spelling, other)] == ALIKE[number]


@pytest.mark.parametrize(
    ("unit", "wanted", "factor"),
    [
        ("g kg-1", "wt%", 0.1),
        ("%", "µg/g", 10_000),
        ("Vol.-%", "vol%", 1),
        ("me/100g", "mmolc/kg", 10),
        ("dS/m", "µS cm-1", 1000),
        ("kg/m3", "g/cm3", 0.001),
        ("in", "mm", 25.4),
        ("km2", "ha", 100),
        ("mmol/kg", "mmolc/kg", None),
        ("mg/L", "mg/kg", None),
        ("%", None, None),
    ],
)
def test_conversions(unit, wanted, factor):
    assert conversion(unit, wanted) == factor


def test_only_shares_and_ph_have_a_ceiling():
    units = ["wt%", "vol%", "g kg-1", "‰", "µg/g", "cmol+/kg", "dS/m", "kPa", None]
    assert [ceiling("soc", unit) for unit in units] == [100, 100, 1000, 1000, 1e6, None, None, None, None]
    assert {ceiling(name, None) for name in ("ph", "ph (h2o)", "soil ph", "phkcl", "phw", "phcacl2", "phh2o")} == {14}
    assert {ceiling(name, None) for name in ("phosphorus", "phytate", "cec (ph 7)")} == {None}


def test_a_header_s_brackets_hold_a_unit_in_every_spelling_and_no_other_words():
    for spelling in [*(spelling for spellings in ALIKE[:-1] for spelling in spellings), "cm3/cm3"]:
        about = property_in(f"X ({spelling})")
        assert (about.label, conversion(about.unit, spelling)) == ("X", 1), spelling
    others = ("H2O", "1:5", "1/5", "fraction", "S", "T1", "100 g", "0\u201330")
    assert {property_in(f"X ({words})").unit for words in others} == {None}


def test_a_share_by_weight_is_no_part_of_the_name():
    assert property_in("Clay wt%")[:2] == ("Clay", "wt%")


def test_methods_are_compared_without_case_or_spacing():
    assert same_method("Mehlich 3", "mehlich-3")
    assert same_method("Olsen", None)
    assert not same_method("Mehlich 3", "Mehlich 1")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Mg/ha", "mg/ha", False),
        ("Mg C ha-1", "mg C/ha", False),
        ("Mg/m3", "mg/m³", False),
        ("MPa", "mPa", False),
        ("mS/cm", "µS/cm", False),
        ("Mg ha-1", "Mg/Ha", True),
        ("MG/HA", "Mg/ha", True),
        ("µS/cm", "uS/cm", True),
        ("g/cm³", "g/cm3", True),
        ("Mg/dm3", "mg/dm3", True),
        ("Cmol/Kg", "cmol kg-1", True),
    ],
)
def test_letter_case_counts_only_where_it_changes_a_unit(first, second, same):
    assert same_unit(first, second) == same_unit(second, first) == same
