"""Metadata of samples that become one. The sample gets one cell a column, and a scan keeps any other that it had."""

from collections.abc import Iterable, Mapping
from typing import Any

from loamlight.store.tables import Sample


def combined(sources: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Every column, with its cell from the first source that has one."""
    cells: dict[str, str] = {}
    for source in sources:
        cells |= {column: text for column, text in source.items() if column not in cells}
    return cells


def of_scan(sample: Sample, scan: Any) -> dict[str, str]:
    """All the cells that hold for one of the sample's scans."""
    return {**sample.attributes, **(scan.attributes or {})}


def differing(cells: Mapping[str, str], shared: Mapping[str, str]) -> dict[str, str] | None:
    """What a scan with these cells must keep for itself, in a sample that has the `shared` ones."""
    return {column: text for column, text in cells.items() if text != shared.get(column)} or None
