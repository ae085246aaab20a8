"""Columns of numbers that are no results, although no single word in their header says so."""

import re

from loamlight.readers.tables import headers

AXES = ({"x", "y"}, {"e", "n"}, {"east", "north"})
FEWEST_FROM_ONE, FEWEST_CONSECUTIVE = 4, 10  # rows, before a count is no coincidence
SERIAL_DAYS = range(32_874, 54_789)  # 1990 to 2049, as a spreadsheet counts
CAMPAIGN_DAYS = 1_100
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


def coordinates_in(names: dict[int, str]) -> set[int]:
    """Pairs of headers such as `POINT_X` and `POINT_Y`. A lone y is what a model predicts, and a lone N nitrogen."""
    found: set[int] = set()
    for axes in AXES:
        by_other_words: dict[tuple[str, ...], dict[str, int]] = {}
        for column, header in names.items():
            words = headers.words(header).split()
            for axis in axes.intersection(words):
                by_other_words.setdefault(tuple(word for word in words if word != axis), {})[axis] = column
        for pair in by_other_words.values():
            if pair.keys() == axes:
                found.update(pair.values())
    return found


def are_row_numbers(header: str, cells: list[str]) -> bool:
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells) or header.lower() == "y":
        return False
    numbers = set(map(int, cells))
    if not numbers or len(numbers) < len(cells):
        return False
    if header in ("X", "X.1", "X1", "...1"):  # R's names for the row names that it wrote itself
        return True
    fewest = FEWEST_FROM_ONE if min(numbers) <= 1 else FEWEST_CONSECUTIVE
    return max(numbers) - min(numbers) + 1 == len(numbers) >= fewest


def are_dates(header: str, cells: list[str]) -> bool:
    """Such as 45429 or 20240517. An element's symbol heads a content in ppm, which can be as large."""
    if len(header) <= 2 or not cells:
        return False
    if all(map(_COMPACT_DATE.fullmatch, cells)):
        return True
    if not all(re.fullmatch(r"\d{5}", cell) and int(cell) in SERIAL_DAYS for cell in cells):
        return False
    return len(cells) > 2 and int(max(cells)) - int(min(cells)) <= CAMPAIGN_DAYS
