"""Results as the files that the commands and the watchers write."""

import csv
from collections.abc import Callable

from loamlight.schemas.predictions import ExportFormat

SENAITE_FRAME_LINES = 2  # a file of only these holds no result


class Export:
    """A run's or an order's results in one format. SENAITE's comes with its `units`, and any `omitted` samples."""

    def __init__(self, download: Callable[[ExportFormat], bytes], form: ExportFormat) -> None:
        self.content = download(form)
        self.is_empty, self.units, self.omitted = False, "", b""
        if form == "senaite":
            self.is_empty = len(self.content.splitlines()) <= SENAITE_FRAME_LINES
            units = units_in(download("senaite_units"))
            sent = (f"{word} in {unit}" if unit else f"{word} with no stated unit" for word, unit in units.items())
            self.units = f"SENAITE is sent {', '.join(sent) or 'no keyword'}."
            self.omitted = table if has_rows(table := download("senaite_omitted")) else b""


def suffix_of(form: ExportFormat) -> str:
    return ".xlsx" if form == "xlsx" else ".csv"


def has_rows(table: bytes) -> bool:
    return len(table.splitlines()) > 1


def units_in(table: bytes) -> dict[str, str]:
    """Each keyword's unit, from a `senaite_units` export."""
    return {row["keyword"]: row["unit"] for row in csv.DictReader(table.decode("utf-8-sig").splitlines())}
