"""Joining the readings of many files into one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise

from loamlight.arrays import Floats
from loamlight.errors import InputError, Message, listed
from loamlight.readers import limits
from loamlight.readers.reading import Reading
from loamlight.readers.tables import headers
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import Reference, Source
from loamlight.schemas.units import same_method, same_unit


def merged(parts: Sequence[tuple[str | None, Reading]]) -> Reading:
    """Join readings, each given with the name of its file, if any. A note that many files share is made once."""
    _refuse_mixed_references(parts)
    refuse_false_joins(parts)
    whole = Reading(numbered_by=next((part.numbered_by for _, part in parts if part.numbered_by), None))
    grids: dict[bytes, Floats] = {}
    alike: defaultdict[tuple[object, ...], list[tuple[str | None, Source]]] = defaultdict(list)
    noted: defaultdict[str, list[str]] = defaultdict(list)
    in_earlier_files: set[tuple[str, str, float]] = set()
    for name, part in parts:
        last_grid = shared = None
        for scan in part.scans:
            if shared is None or scan.wavelengths is not last_grid:
                last_grid, shared = scan.wavelengths, grids.setdefault(scan.wavelengths.tobytes(), scan.wavelengths)
            whole.scans.append(scan if last_grid is shared else replace(scan, wavelengths=shared))
        # A value that a second file repeats is a copy, not a duplicate analysis.
        whole.references += [item for item in part.references if _result(item) not in in_earlier_files]
        in_earlier_files.update(map(_result, part.references))
        for sample_id, metadata in part.metadata.items():
            whole.metadata[sample_id] = metadata | whole.metadata.get(sample_id, {})
        for source in part.sources:
            alike[source.format, source.quantity, source.bands, source.range].append((name, source))
        for note in part.notes:
            files = noted[note]
            if name:
                files.append(name)

    for sources in alike.values():
        names, scans = [name for name, _ in sources], sum(source.scans for _, source in sources)
        whole.sources.append(replace(sources[0][1], files=len(set(names)), first_file=names[0], scans=scans))
    whole.notes = [Message(note).at(listed(names, 3) if names else "") for note, names in noted.items()]
    if len(whole.notes) > limits.NOTES:
        whole.notes[limits.NOTES :] = [f"There are {len(whole.notes) - limits.NOTES:,} more notes."]
    return whole


def refuse_false_joins(parts: Sequence[tuple[str | None, Reading]]) -> None:
    """Two tables may number different things from 1, such as pits and their layers."""
    numbered = [(name, part) for name, part in parts if part.numbered_by]
    for (name, part), (other_name, other) in pairwise(numbered):
        first, second = part.numbered_by or "", other.numbered_by or ""
        is_generic = all(headers.names_samples(id) or headers.says(headers.ROW_NUMBER, id) for id in (first, second))
        are_unlike = not is_generic and headers.words(first) != headers.words(second) and _ids(part) != _ids(other)
        if are_unlike or _differ_in_place(part, other):
            problem = (
                f"The ids {quoted(first)} in {name} and {quoted(second)} in {other_name} both count from 1, but seem"
                " to number different things. Send one file or `sheet` at a time or, if equal numbers are one sample,"
                " say in `columns` that both are the id."
            )
            raise InputError(Message(problem, "in_doubt", field="columns"))


def _ids(part: Reading) -> set[str]:
    return {*part.metadata, *(scan.sample_id for scan in part.scans), *(item.sample_id for item in part.references)}


def _differ_in_place(first: Reading, second: Reading) -> bool:
    differing = {
        column
        for sample_id, entries in first.metadata.items()
        for column, text in second.metadata.get(sample_id, {}).items()
        if entries.get(column, text).casefold() != text.casefold()
    }
    return any(headers.says(headers.PLACE, column) for column in differing)


def _result(item: Reference) -> tuple[str, str, float]:
    return item.sample_id, item.property, item.value


def _refuse_mixed_references(parts: Sequence[tuple[str | None, Reading]]) -> None:
    spellings: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name, part in parts:
        for property, unit, method in dict.fromkeys((r.property, r.unit, r.method) for r in part.references):
            for kind, text, agree in (("unit", unit, same_unit), ("method", method, same_method)):
                if text and not any(agree(text, known) for known in islice(spellings[property, kind], 1)):
                    spellings[property, kind].setdefault(text, f"{text} in {name}")
    problems = [
        f"The values of {property} have more than one {kind} ({listed(found.values())}); bring them to one {kind},"
        " or give them different property names."
        for (property, kind), found in spellings.items()
        if len(found) > 1
    ]
    if problems:
        raise InputError(*problems[: limits.PROBLEMS])
