"""Units and reference methods, as tables write them."""

import re
import unicodedata

from loamlight.schemas.classes import CONDUCTIVITIES

_AMOUNT = r"(?:[mµμunkc]?(?:g|mol|eq|s|l)|ds|t|me)(?:c|\+|\(\+\)|\(c\))?"
_PER = r"(?:100\ ?)?(?:[mkdc]?(?:g|l|m)|ha)[23²³]?"
UNIT = rf"%|‰|pp[mb]|{_AMOUNT}\ ?/\ ?{_PER}|{_AMOUNT}[ .·]{_PER}\^?[-\u2212⁻][123¹²³]"

_ANY_UNIT = re.compile(
    r".*(?:[%‰°]|[^\W\d][(+)]* ?/ ?\w|[^\W\d]\^?[-\u2212⁻][123¹²³]\b).*"
    r"|pp[mbt]|percent|pct|[mµμkc]?[gm][23²³]?|(?:ph )?units?",
    re.IGNORECASE,
)
_METHOD = re.compile(
    r"walkley.{1,5}black|(dry|wet) (combustion|oxidation)|loss.on.ignition|loi|kjeldahl|dumas|pipette|hydrometer"
    r"|laser( diffraction)?|scheibler|tyurin",
    re.IGNORECASE,
)
# Tonnes come by area or cubic metre. `Mg/L` is only mg/L at the start of a cell.
_MEGA = re.compile(r"\bMg(?![a-z]).*(?<![a-z])(?i:ha|k?m|acre)(?![a-z])|\bM(?:Pa|J)\b")
# Letter case can matter (Mg/ha is not mg/ha), so only these are put right.
_USUAL = ("g/kg", "mg/kg", "mg/g", "g/100g", "mg/L", "dS/m", "mS/m", "mS/cm", "µS/cm", "cmol/kg", "g/cm3", "ppm")
_SPELLINGS = {unit.casefold(): unit for unit in _USUAL}


# How many of each unit make one of the first.
MASS_SHARES = {
    "%": 1,
    "percent": 1,
    "pct": 1,
    "g/100g": 1,
    "dag/kg": 1,
    "g/kg": 10,
    "mg/g": 10,
    "‰": 10,
    "mg/kg": 1e4,
    "ppm": 1e4,
}
CHARGES = {"cmol/kg": 1, "cmolc/kg": 1, "cmol(+)/kg": 1, "meq/100g": 1, "mmol/kg": 10, "mmolc/kg": 10, "meq/kg": 10}


def is_unit(text: str) -> bool:
    """For text that stands where a unit could, as in brackets, which also hold `H2O` or `1:5`."""
    return len(text) <= 40 and bool(_ANY_UNIT.fullmatch(text))


def is_method(text: str) -> bool:
    return bool(_METHOD.fullmatch(text))


def usual_spelling(unit: str) -> str:
    return _SPELLINGS.get(unit.casefold(), unit)


def agree(first: str | None, second: str | None) -> bool:
    """Whether two units or methods can be the same. `g kg-1` is `g/kg`, and an unstated one contradicts nothing."""
    if first is None or second is None:
        return True
    # Letter case tells only mega from milli, and not even that in text that is all capitals.
    same_prefix = first.isupper() or second.isupper() or bool(_MEGA.search(first)) == bool(_MEGA.search(second))
    return same_prefix and _caseless(first) == _caseless(second)


def conversion(unit: str | None, wanted: str | None) -> float | None:
    """The factor from one unit to the other. None if it is unknown, as when only one of them is stated."""
    if unit is None or wanted is None:
        return 1 if unit == wanted else None
    if agree(unit, wanted):
        return 1
    for sizes in (MASS_SHARES, CHARGES, CONDUCTIVITIES):
        if (given := sizes.get(_caseless(unit))) and (other := sizes.get(_caseless(wanted))):
            return other / given
    return None


def _caseless(text: str) -> str:
    text = re.sub(r"[ ·.](\w+)(\^?-1|⁻¹)$", r"/\1", text)
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", text)).casefold().replace("μ", "u")
