"""Finding units and reference methods in the text of a table."""

import re

_AMOUNT = r"(?:[mµμunkc]?(?:g|mol|eq|s|l)|ds|t|me)(?:c|\+|\(\+\)|\(c\))?"
_PER = r"(?:100\ ?)?(?:[mkdc]?(?:g|l|m)|ha)[23²³]?"
UNIT = rf"(?:wt|vol)\.?\ ?%|%|‰|pp[mb]|{_AMOUNT}\ ?/\ ?{_PER}|{_AMOUNT}[ .·]{_PER}\^?[-\u2212⁻][123¹²³]"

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


def is_unit(text: str) -> bool:
    """For text that stands where a unit could, as in brackets, which also hold `H2O` or `1:5`."""
    return len(text) <= 40 and bool(_ANY_UNIT.fullmatch(text))


def is_method(text: str) -> bool:
    return bool(_METHOD.fullmatch(text))
