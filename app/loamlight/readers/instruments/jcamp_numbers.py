"""The numbers of a JCAMP-DX table: plain, or compressed by letters that stand for a sign and a first digit.

Damage raises ValueError.
"""

import re

import numpy as np

from loamlight.arrays import Floats
from loamlight.readers import limits


def _leading_digits(zero_and_up: str, below_zero: str) -> dict[str, str]:
    positive = {letter: str(digit) for digit, letter in enumerate(zero_and_up)}
    return positive | {letter: str(-digit) for digit, letter in enumerate(below_zero, 1)}


VALUES = _leading_digits("@ABCDEFGHI", "abcdefghi")
DIFFERENCES = _leading_digits("%JKLMNOPQR", "jklmnopqr")
REPEATS = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", 1)}

_PLAIN = re.compile(r"[-+]?[\d.]+(?:[Ee][-+]?\d+)?|\?")
_COMPRESSED = re.compile(r"[-+@%A-Za-s][\d.]*|[\d.]+|\?")
_COMPRESSION = re.compile(r"[@%A-DF-Za-df-s]|(?<![\d.])[Ee]|[Ee]\d*[Ee]")  # a lone E after a digit is an exponent
_STRAY = re.compile(r"[^-+@%?.,;\s\dA-Za-s]")


def numbers_in(lines: list[str]) -> Floats:
    tokens = re.split(r"[\s,;]+", " ".join(lines).strip(" ,;"), maxsplit=2 * limits.BANDS + 1)
    limits.enforce(len(tokens) // 2, limits.BANDS, "bands in a spectrum")
    return np.array([_plain(token) for token in tokens])


def ordinates(lines: list[str]) -> tuple[Floats, dict[int, float]]:
    """The values of `(X++(Y..Y))`, and the position that each line starts with, by the index of its first value."""
    if any(map(_STRAY.search, lines)):
        raise ValueError
    tokens_in = _COMPRESSED if any(map(_COMPRESSION.search, lines)) else _PLAIN
    values: list[float] = []
    starts = {}
    difference: float | None = None  # if the last value was given as one
    for line in lines:
        position, *tokens = tokens_in.findall(line) or [""]
        # After a difference, the next line starts with the same value again, as a check.
        expected = values.pop() if tokens and difference is not None else None
        start = len(values)
        if tokens:
            starts[start] = _plain(VALUES.get(position[0], position[0]) + position[1:])
        for token in tokens:
            letter, digits, count = token[0], token[1:], 1
            if letter in DIFFERENCES:
                difference = float(DIFFERENCES[letter] + digits)
            elif letter in REPEATS:
                count = int(REPEATS[letter] + digits) - 1
            else:
                values.append(_plain(VALUES.get(letter, letter) + digits))
                difference, count = None, 0
            if len(values) == start:
                raise ValueError
            limits.enforce(len(values) + count, limits.BANDS, "bands in a spectrum")
            for _ in range(count):
                values.append(values[-1] + (difference or 0))
        if expected is not None and not np.isclose(values[start], expected, rtol=1e-9):
            raise ValueError
    return np.array(values), starts


def _plain(token: str) -> float:
    return np.nan if token == "?" else float(token)
