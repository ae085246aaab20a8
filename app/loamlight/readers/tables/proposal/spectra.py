"""Which of a header's columns are bands, which are in doubt, and what the table calls their values."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from loamlight.errors import InputError, listed
from loamlight.readers.axis import SHORTEST_NM, why_not_wavelengths
from loamlight.readers.quantity import Mention, mention_in
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import MANY, Bands, bands_in, families_in, label_in
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.proposal.layout import Layout
from loamlight.schemas.mappings import MappedColumn
from loamlight.schemas.names import quoted

NEAR_NM = 100
SLIP_CHARACTERS = 8
STEP = 0.25  # from one band to the next, at most, as a share of the level
NO_BANDS = Bands([], np.empty(0), "")


def bands_of(layout: Layout, stated: Mapping[str, MappedColumn]) -> Bands:
    """Those that the headers show, less the columns that a mapping gives another role, and with those that it adds."""
    keys = headers.keys_of(tuple(layout.header))
    roles = {index: stated[key] for index, key in enumerate(keys) if key in stated} if stated else {}
    labels = tuple("" if at in roles and roles[at].role != "band" else text for at, text in enumerate(layout.header))
    if layout.affixes is None:
        found = bands_in(labels) or NO_BANDS
    else:
        found = next((family for family in families_in(labels) if family.affixes == layout.affixes), NO_BANDS)
    if not (added := [index for index, about in roles.items() if about.role == "band"]):
        return found
    positions = dict(zip(found.indices, found.positions.tolist(), strict=True))
    for index in added:
        positions[index] = roles[index].wavelength or positions.get(index) or (label_in(labels[index]) or ("", 0))[1]
        if not positions[index]:
            raise InputError(f"The band {quoted(keys[index])} has no wavelength; give it one in `columns`.")
    indices = sorted(positions)
    return replace(found, indices=indices, positions=np.array([positions[index] for index in indices]))


def refuse_numbered_headers(frame: Frame) -> None:
    """Bands on an axis that is not in wavelengths would otherwise be stored as properties."""
    names, has_bands = tuple(frame.free().values()), bool(frame.bands.indices)
    for family in families_in(names):
        if not family.affixes or (len(family.indices) >= 2 * MANY and not has_bands):
            if not has_bands and family.is_misnumbered:
                raise InputError(why_not_wavelengths(family.positions))
            examples = listed((quoted(names[index]) for index in family.indices), 3)
            raise InputError(
                f"The headers {examples} are neither wavelengths nor names of properties. Head each band with its"
                " wavelength in nm" + ("." if has_bands else ", in a row above the first spectrum.")
            )


def ask_about_mislabelled_bands(frame: Frame) -> None:
    for column in frame.free():
        if _is_mislabelled_band(frame, column):
            index, turned = frame.indices[column], frame.table.source_rows
            place = f"Row {turned[index]}" if turned else f"Column {index + 1}"
            frame.ask(
                f"{place} stands beside the bands, but its header {quoted(frame.headers[column])} is not like theirs;"
                " give it its wavelength or the name of a property, in the file or in `columns`."
            )


def _is_mislabelled_band(frame: Frame, column: int) -> bool:
    """Numbers between two bands or, at an end, below a header that is nearly a wavelength or is lost."""
    header, index, bands = frame.headers[column], frame.indices[column], frame.bands
    neighbours = [near for near in (index - 1, index + 1) if near in bands.indices]
    cells = [row.cells[column] for row in frame.rows[:MANY] if row.scanned]
    if len(neighbours) != 1 or not _are_fractional(cells):
        return len(neighbours) == 2 and any(map(is_number, cells))
    if is_missing(header) or header.lower() in ("inf", "infinity") or header.startswith("#"):
        beside = zip(cells, frame.values[:, bands.indices.index(neighbours[0])].tolist(), strict=False)
        with suppress(ValueError):  # a band continues the spectra, as sodium's column `Na` does not
            return all(abs(float(cell.replace(",", ".")) - value) < STEP * abs(value) for cell, value in beside)
    affixes, number = label_in(header) or ("", 0)
    lowest, highest = max(SHORTEST_NM, bands.positions.min() - NEAR_NM), bands.positions.max() + NEAR_NM
    # A long name such as `oc_usda.c729_w.pct` holds its number by chance.
    return (len(affixes) <= SLIP_CHARACTERS or affixes[:4] == bands.affixes[:4]) and bool(lowest <= number <= highest)


def mention_of(frame: Frame, layout: Layout, name: str) -> Mention | None:
    """In the bands' headers, all the way down a column such as `Mode`, in the corner, above the table, or in `name`."""
    first = enumerate(frame.rows[0].cells)
    modes = [cell for at, cell in first if headers.says(headers.SPECTRUM, cell) and set(frame.column(at)) == {cell}]
    is_corner = frame.headers and not headers.is_literal(frame.headers[0]) and not _are_fractional(frame.column(0))
    texts = [frame.bands.affixes, *(mode for mode in modes if len(mode) > 3), frame.headers[0] if is_corner else ""]
    named = mention_in(name) if "absorbance" in name.lower() else None  # a name may hold "abs" for any reason
    return next(filter(None, map(mention_in, texts)), layout.mention or named)


def _are_fractional(cells: list[str]) -> bool:
    return any(is_number(cell) and not cell.isdigit() for cell in cells[:MANY])
