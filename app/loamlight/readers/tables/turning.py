"""Turning a table whose samples run in columns, so that it is read like one with a row for each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.names import without_suffixes
from loamlight.readers.problems import Problems
from loamlight.readers.quantity import mention_in
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import label_in
from loamlight.readers.tables.cells import is_number
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.proposal.layout import Layout
from loamlight.readers.tables.rows import Table

BATCH_CELLS = 2**18


def turned(table: Table, layout: Layout, name: str, state: ReadState, problems: Problems) -> tuple[Table, Layout]:
    """Each column becomes the row of its number, and the rows' labels become the header."""
    titles, labels, separator = layout.header, layout.label_column or 0, table.separator
    has_bands = layout.affixes is not None
    samples = _spectrum_columns(layout) if has_bands else range(1, len(titles))
    header, lines = {layout.header_row: headers.EXPORTED_ID}, [bytearray() for _ in titles]
    rows = _labelled_rows(table, layout, max(samples, default=0) + 1 if has_bands else 0, problems)
    while batch := dict(islice(rows, 1 + BATCH_CELLS // len(titles))):
        header |= {number: cells[labels] for number, cells in batch.items()}
        limits.enforce(len(header), limits.BANDS + limits.OTHER_COLUMNS, "bands and properties")
        state.allowed.band_values.check(len(header) * len(titles))
        for line, column in zip(lines, zip(*batch.values(), strict=False), strict=False):
            is_plain = table.written(text := "".join(column)) == text
            line += separator.join(["", *(column if is_plain else map(table.written, column))]).encode(errors="replace")

    named, content = [titles[index] for index in samples], [b""] * len(titles)
    are_generic = has_bands and named[0] == named[-1] and says(headers.SPECTRUM, named[0])
    for index, title in zip(samples, named, strict=True):
        if has_bands and (are_generic or not title) and lines[index].strip(separator.encode()):
            title = name if len(samples) == 1 else f"{name} column {index + 1}"
        sample_id = without_suffixes(title) if has_bands else title
        content[index] = table.written(sample_id).encode(errors="replace") + lines[index]
    mentions = {mention_in(title) for title in named if title}  # as in `A1 absorbance` and `A2 absorbance`
    mention = (mentions.pop() if len(mentions) == 1 else None) or mention_in(titles[labels]) or layout.mention
    table = replace(table, content=b"\n".join([*content, b""]), encoding="utf_8", delimiter=separator)
    others = [titles[index] for index in sorted(set(range(len(titles))) - {labels, *samples}) if titles[index]]
    layout = replace(layout, header=[*header.values()], header_row=0, mention=mention, passed_over=others)
    return replace(table, source_rows=[*header], corrections={}), layout


def _labelled_rows(table: Table, layout: Layout, needed: int, problems: Problems) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each row that holds a band, a property or metadata."""
    labels, width, has_bands = layout.label_column or 0, len(layout.header), layout.affixes is not None
    for row in (row for row in table.rows() if row.number > layout.header_row):
        label = row.cell(labels)
        is_band = has_bands and (label_in(label) or [None])[0] == layout.affixes
        is_aside = has_bands and not is_band and any(says(pattern, label) for pattern in headers.ASIDES)
        if is_band or (not is_aside and len(row.cells) > max(1, labels)):
            # An instrument's settings, and a remark after the last sample, may run past the header.
            may_overrun = not is_band if has_bands else not any(map(is_number, row.cells[width:]))
            with problems.gathering():
                yield row.number, row.cells + [""] * width if may_overrun else row.fitted(width, needed)


def _spectrum_columns(layout: Layout) -> list[int]:
    """Those of the columns beside the wavelengths that hold spectra."""
    axis = layout.label_column or 0
    titles = {index: title for index, title in enumerate(layout.header) if index != axis}
    words = {headers.first_word(title) for title in titles.values() if says(headers.WAVELENGTH, title)}
    has_counts = any(says(headers.COUNTS, title) for title in titles.values())  # of which `Sample` is then one
    has_samples = len(titles) > 1 and any(map(headers.names_samples, titles.values()))
    if headers.first_word(layout.header[axis]) in words or (has_samples and not has_counts):
        raise InputError(
            "The wavelengths are listed again for each sample; give them once, with a column for each spectrum, or"
            " as headers, with a row for each."
        )
    columns = [
        index
        for index, title in titles.items()
        if not any(says(pattern, title) for pattern in (headers.BAND_NUMBER, headers.REMARK))
        and not (index < axis and says(headers.ROW_NUMBER, title))
    ]
    if not columns:
        raise InputError("There are wavelengths but no spectra beside them; export the table again.")
    # Beside a column called Reflectance stand its counts, its error or its absorbance, not other samples.
    named = [index for index in columns if says(headers.SPECTRUM, titles[index])]
    named = [index for index in named if has_counts or len(headers.words(titles[index])) > 6]  # `R` may be a sample
    for quantity in ("reflectance", "absorbance"):
        if of_quantity := [index for index in named if mention_in(titles[index]) == quantity]:
            return of_quantity
    if has_samples and len(named) != 1:
        raise InputError("The columns hold raw counts, and none reflectance; export the scan as reflectance.")
    return named if len(named) == 1 else columns
