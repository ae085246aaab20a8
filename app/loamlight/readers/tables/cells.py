"""What a single cell means: nothing, a number in one of its spellings, or text."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from loamlight.errors import InputError
from loamlight.schemas.names import quoted

_SIGNS = ("", "-", "--", "\u2013", "\u2014", ".", "?")
_WORDS = ("na", "n.a.", "n/a", "#n/a", "#nv", "<na>", "nan", "nd", "n.d.", "n.d", "n/d", "n.b.", "null", "missing")
MISSING = frozenset((*_SIGNS, *_WORDS, "none"))
NO_DATA_CODES = (-999.0, -9999.0, -99999.0)
_BELOW_UNSTATED_LIMIT = re.compile(
    r"[<≤]\s*[^\W\d][^<]{0,30}|b\.?d\.?l\.?|below\s+(lo[dq]|detection.*)|n\.n\.|trace", re.IGNORECASE
)
# A spreadsheet that splits a line at semicolons starts a cell after each, whatever the quotes.
_CELL_START = r"(?:^|(?<=[;\r\n]))"
_FORMULA = r"""(?=['" ]*[-=+@\t\r\n\uff1d\uff0b\uff0d\uff20])"""
_UNGUARDED, _GUARD = re.compile(_CELL_START + _FORMULA), re.compile(_CELL_START + "'" + _FORMULA)

_AMOUNT = r"(?:[mµμunkc]?(?:g|mol|eq|s|l)|ds|t|me)(?:c|\+|\(\+\)|\(c\))?"
_PER = r"(?:100\ ?)?(?:[mkdc]?(?:g|l|m)|ha)[23²³]?"
UNIT = rf"(?:wt|vol)\.?\ ?%|%|‰|pp[mb]|{_AMOUNT}\ ?/\ ?{_PER}|{_AMOUNT}[ .·]{_PER}\^?[-\u2212\u2013⁻][123¹²³]"
_RESULT = re.compile(
    rf"""(?P<bound>[<>]=?|[≤≥])?\ *(?P<digits>[-+]?(?:
            [1-9]\d{{0,2}}(?P<group>[ ',.])\d{{3}}(?:(?:(?P=group)\d{{3}})*(?!(?P=group))[.,]\d+|(?:(?P=group)\d{{3}})+)
          | [1-9]\d{{0,2}}[ ']\d{{3}}
          | (?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?
        ))\ *(?P<unit>{UNIT})?""",
    re.VERBOSE | re.IGNORECASE,
)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NEARLY_A_NUMBER = re.compile(r"[(~≈] ?\d+[.,]?\d*\)?|\d+([.,]\d+)? ?(-|\*+|(±|\+/?-).*)|\d+[.,]\d+ ?[a-z]{1,2}")
LONGEST_NUMBER = 60
SAMPLED_CELLS = 1_000
FEWEST_FROM_ONE, FEWEST_CONSECUTIVE = 4, 10  # rows, before a count is no coincidence


def as_text(cell: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula. Reading a table takes the apostrophe off again."""
    return _UNGUARDED.sub("'", cell)


def from_text(cell: str) -> str:
    return _GUARD.sub("", cell) if "'" in cell else cell


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_below_unstated_limit(cell: str) -> bool:
    return bool(_BELOW_UNSTATED_LIMIT.fullmatch(cell))


def plain(cell: str) -> str:
    """Full-width digits, narrow spaces and typographic signs as ASCII."""
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2019", "'")


def as_depth(cell: str) -> str:
    """One spelling of `0 - 15 cm` and `0,0-15,0`, so that a lab sheet's ids are those of the scans."""
    text = re.sub(r"(?<=\d) ?(cm)? ?(-|\u2013|to) ?(?=\d)", "-", plain(from_text(cell))).removesuffix("cm").strip()
    number = r"\d+([.,]\d+)?(e[-+]?\d+)?"
    if not re.fullmatch(rf"-?{number}(--?{number})?", text, re.IGNORECASE):
        return text
    return re.sub(number, lambda found: f"{float(found[0].replace(',', '.')):.12g}", text, flags=re.IGNORECASE)


class NumberCell(NamedTuple):
    """A cell such as `1.2`, `<0,1` or `1,234.5 mg/kg`, before its decimal mark is known."""

    bound: str | None
    digits: str
    group: str | None  # the mark between thousands, where the cell leaves no doubt
    unit: str | None


def result_in(cell: str) -> NumberCell | None:
    found = len(cell) <= LONGEST_NUMBER and _RESULT.fullmatch(plain(cell))
    return NumberCell(*found.group("bound", "digits", "group", "unit")) if found else None


def is_number(cell: str) -> bool:
    return result_in(cell) is not None


def is_text(cells: list[str]) -> bool:
    """Whether a column is text. A few slips do not make it so, while codes such as 007 do."""
    filled = [cell for cell in cells if not is_missing(cell)][:SAMPLED_CELLS]
    if all(map(str.isdigit, filled)):
        return any(cell[:-1].startswith("0") for cell in filled)
    return 2 * sum(is_number(cell) or bool(_NEARLY_A_NUMBER.fullmatch(cell)) for cell in filled) < len(filled)


def are_row_numbers(header: str, cells: list[str]) -> bool:
    if not cells or not all(cell.isdecimal() and len(cell) < 10 for cell in cells) or len(set(cells)) < len(cells):
        return False
    first, last = min(map(int, cells)), max(map(int, cells))
    is_count = last - first + 1 == len(cells) >= (FEWEST_FROM_ONE if first <= 1 else FEWEST_CONSECUTIVE)
    return is_count or header in ("X", "X.1", "X1", "...1")  # R's names for the row names that it wrote itself


def decimal_marks(results: Iterable[NumberCell], stated: str | None, delimiter: str) -> dict[str, bool]:
    """Whether the point and the comma are a table's decimal marks. One that its cells leave in doubt is left out."""
    if stated:
        return {".": stated == "point", ",": stated == "comma"}
    decimals, groups = set[str](), set[str]()
    for result in results:
        if not _EITHER_WAY.fullmatch(result.digits):
            decimals.update(mark for mark in ".," if mark in result.digits and mark != result.group)
            groups.update(result.group or "")
    decimals = decimals or set(".," if delimiter == ";" else ".") - groups
    return {mark: mark in decimals for mark in decimals ^ groups}


def value_of(result: NumberCell, is_decimal: dict[str, bool]) -> float:
    """Only cells like 1,234 depend on the table's `decimal_marks`."""
    digits, group = result.digits, result.group
    if either := _EITHER_WAY.fullmatch(digits):
        if (mark := either[1]) not in is_decimal:
            both = f"{digits.replace(mark, '.')} or {digits.replace(mark, '')}"
            raise InputError(f"{quoted(digits)} may be {both}; set the `decimal` field to point or comma.")
        group = None if is_decimal[mark] else mark
    number = float(digits.replace(group or " ", "").replace("'", "").replace(",", "."))
    if not math.isfinite(number):
        raise InputError(f"{quoted(digits)} is too large to be a result; correct it.")
    return number
