"""The twelve USDA texture classes."""

import re
from collections.abc import Sequence

_NAMES = (
    r"clay|ton|argil[ae]|argilla|arcilla|klei|lutum",
    r"silte?|schluff|limon?",
    r"sand|sable|areia|arena|sabbia|zand",
)


def texture_parts(names: Sequence[str]) -> list[str] | None:
    """These properties in the order clay, silt, sand, if that is what they are."""
    found = [[name for name in names if re.search(rf"(?<![^\W_])({words})s?(?![^\W_])", name)] for words in _NAMES]
    return [matches[0] for matches in found] if len(names) == 3 and set(map(len, found)) == {1} else None


def texture_class(clay: float, silt: float, sand: float) -> str:
    """From percentages that add up to 100."""
    if clay >= 40:
        return "silty clay" if silt >= 40 else "sandy clay" if sand > 45 else "clay"
    if clay >= 35 and sand > 45:
        return "sandy clay"
    if clay >= 27 and sand <= 45:
        return "silty clay loam" if sand <= 20 else "clay loam"
    if silt >= 50:
        return "silt" if silt >= 80 and clay < 12 else "silt loam"
    if clay >= 20 and silt < 28:
        return "sandy clay loam"
    if clay >= 7 and sand <= 52:
        return "loam"
    return "sand" if silt + 1.5 * clay < 15 else "loamy sand" if silt + 2 * clay < 30 else "sandy loam"
