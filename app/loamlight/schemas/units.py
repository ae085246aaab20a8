"""Units of measure: their spellings, kinds, conversions and ceilings."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from math import isclose

# Each dimension's symbols, with their sizes in its first.
_DIMENSIONS: dict[str, dict[str, float]] = {
    "mass": {"g": 1, "ng": 1e-9, "ug": 1e-6, "mg": 1e-3, "dag": 10, "100g": 100, "kg": 1e3, "t": 1e6, "megag": 1e6},
    "volume": {"ml": 1, "cm3": 1, "cc": 1, "100ml": 100, "100cm3": 100, "l": 1e3, "dm3": 1e3, "m3": 1e6},
    "length": {"cm": 1, "mm": 0.1, "m": 100, "in": 2.54, "inch": 2.54, "inches": 2.54},
    "area": {"m2": 1, "ha": 1e4, "hectares": 1e4, "km2": 1e6, "ac": 4046.8564224, "acres": 4046.8564224},
    "amount": {"mol": 1, "cmol": 1e-2, "mmol": 1e-3, "umol": 1e-6},
    # A mole of calcium carries two of charge, so these never convert to an amount.
    "charge": {"molc": 1, "cmolc": 1e-2, "mmolc": 1e-3, "eq": 1, "meq": 1e-3, "me": 1e-3},
    "conductance": {"s": 1, "ds": 0.1, "ms": 1e-3, "us": 1e-6, "mmho": 1e-3, "umho": 1e-6},
}
_SYMBOLS = {symbol: (kind, size) for kind, sizes in _DIMENSIONS.items() for symbol, size in sizes.items()}
_RATIOS = {"%": "g/100g", "‰": "g/kg", "ppm": "mg/kg", "ppb": "ug/kg", "fraction": "g/g"}
_UNKNOWN = "unknown: "
_SHARES = ("mass/mass", "volume/volume")

# Applied in order to lower-case text, these leave one spelling of each symbol.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"per ?cent|pct", "%"),
        (r" per ", "/"),
        (r" (dm|dw|ts|tm|soil|dry (soil|matter|weight))$", ""),
        (r"(?<=[g%]) (c|oc|n|p|k|s)(?=[ /]|$)", ""),
        (r"^mcg", "ug"),
        (r"^(m\.e\.?|mval)", "meq"),
        (r"^(meq?) ?%$", r"\1/100g"),
        (r"(?<=mol)[ _]?(\+|\(\+\)|\(c\)|c(?![a-z]))", "c"),
        (r"[ .·*/]+((100 ?)?[a-z]+)-([123])$", r"/\1\3"),
        (r"(?<=[a-z])1$|[\s_]|(?<=mho)s", ""),
        (r"^((wt|w|m|mass|masse|weight|gew)[.-]*%|%\(?(by)?(wt|w/w|m/m|mass|weight)\)?)$", "%"),
        (r"^(vol[.-]*%|%\(?(by)?(vol|v/v|volume)\)?)$", "ml/100ml"),
        (r"^(acre|hectare)$", r"\1s"),
    )
]
# Letter case tells only mega from milli. Tonnes come by area or cubic metre; `Mg/L` is mg/L at the start of a cell.
_MEGA = re.compile(r"\bM(?=g\b.*(?<![a-z])(?i:ha|k?m|acre)(?![a-z])|G\b.*\b(HA|M-?3)\b|(P[aA]|J)\b)")
# What a unit looks like, even one that is not known: a share, a quotient, a negative power, or one of a few words.
_LIKE_A_UNIT = re.compile(
    r".*(?:[%‰°]|[^\W\d][(+)]* ?/ ?\w|[^\W\d]-[123]\b).*|pp[mbt]|percent|pct|[mμkc]?[gm][23]?|(?:ph )?units?",
    re.IGNORECASE,
)
LONGEST_UNIT = 40
_PH = re.compile(r"(soil.?)?ph(w|water|h2o|kcl|ca|cacl|naf)?(?![a-z])")
_USUAL = ("g/kg", "mg/kg", "mg/g", "g/100g", "mg/L", "dS/m", "mS/m", "mS/cm", "µS/cm", "cmol/kg", "g/cm3", "ppm")
_USUAL_BY_LOWER_CASE = {unit.casefold(): unit for unit in _USUAL}


@dataclass(frozen=True)
class Unit:
    """A unit's meaning, whatever its spelling. One that is not known is a kind of its own."""

    kind: str  # such as `mass/mass`, `charge/mass` or `length`
    size: float = 1  # in the kind's base unit

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Unit":
        """Read a unit as labs write it, such as `g kg-1`, `cmol(+)/kg` or `wt%`."""
        text = _MEGA.sub("mega", _without_typography(text)).casefold().replace("\u03bc", "u")
        for pattern, replacement in _RESPELLINGS:
            text = pattern.sub(replacement, text)
        match [_SYMBOLS.get(symbol) for symbol in _RATIOS.get(text, text).split("/")]:
            case [(kind, size)]:
                return Unit(kind, size)
            case [(kind, size), (per_kind, per_size)]:
                return Unit(f"{kind}/{per_kind}", size / per_size)
        return Unit(_UNKNOWN + text.replace("-", ""))

    def factor_to(self, other: "Unit") -> float | None:
        """What a value in this unit is multiplied by to be in the other. None if they are of different kinds."""
        return _rounded(self.size / other.size) if self.kind == other.kind else None

    @property
    def is_known(self) -> bool:
        return not self.kind.startswith(_UNKNOWN)

    @property
    def ceiling(self) -> float | None:
        """The whole, for a unit that is a share of one: 100 for %, and 1,000 for g/kg."""
        return _rounded(1 / self.size) if self.kind in _SHARES else None


def is_unit(text: str) -> bool:
    """Whether text that stands where a unit could is one. A header's brackets also hold `H2O`, `1:5` or `fraction`."""
    if len(text) > LONGEST_UNIT:
        return False
    unit = Unit.parse(text)
    is_known_quotient = unit.is_known and "/" in unit.kind and not text.isalpha()
    return is_known_quotient or bool(_LIKE_A_UNIT.fullmatch(_without_typography(text)))


def conversion(unit: str | None, wanted: str | None) -> float | None:
    """The factor from one unit to the other. None if it is unknown, as when only one of them is stated."""
    if unit is None or wanted is None:
        return 1 if unit == wanted else None
    return Unit.parse(unit).factor_to(Unit.parse(wanted))


def same_unit(first: str | None, second: str | None) -> bool:
    """Whether values in the two can be mixed. A unit that is not stated contradicts nothing."""
    return first is None or second is None or isclose(conversion(first, second) or 0, 1)


def same_method(first: str | None, second: str | None) -> bool:
    """Whether two reference methods can be the same, as `Mehlich 3` and `mehlich-3` are."""
    spellings = {re.sub(r"[\s_-]", "", method).casefold() for method in (first, second) if method is not None}
    return len(spellings) <= 1


def ceiling(name: str, unit: str | None) -> float | None:
    """The most that a property can be, where its name or its unit says so."""
    if _PH.match(name) and "/" not in (unit or ""):
        return 14
    return Unit.parse(unit).ceiling if unit else None


def usual_spelling(unit: str) -> str:
    """Put right the letter case of a common unit. Others stay as written, since Mg/ha is not mg/ha."""
    return _USUAL_BY_LOWER_CASE.get(unit.casefold(), unit)


def _without_typography(text: str) -> str:
    """With superscripts as plain signs, and a minus or an en dash as a hyphen."""
    return re.sub("[\u2212\u2013]", "-", unicodedata.normalize("NFKC", text)).replace("^", "").strip()


def _rounded(factor: float) -> float:
    """Without the noise of dividing powers of ten."""
    return float(f"{factor:.12g}")
