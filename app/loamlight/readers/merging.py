"""Joining the readings of many files into one."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from loamlight.arrays import Floats
from loamlight.errors import InputError, Message, listed
from loamlight.readers import limits
from loamlight.readers.problems import in_doubt
from loamlight.readers.reading import Reading
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import as_depth
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import Reference, Source
from loamlight.schemas.units import same_method, same_unit

Parts = Sequence[tuple[str | None, Reading]]


def merged(parts: Parts, is_control: Callable[[str], bool] | None = None) -> Reading:
    """Join readings, each given with the name of its file, if any. A note that many files share is made once."""
    _refuse_mixed_references(parts)
    refuse_false_joins(parts)
    _refuse_mixed_samples(parts, is_control)
    whole = Reading(numbered_by=next((part.numbered_by for _, part in parts if part.numbered_by), None))
    grids: dict[bytes, Floats] = {}
    alike: defaultdict[tuple[object, ...], list[tuple[str | None, Source]]] = defaultdict(list)
    noted: defaultdict[str, list[str]] = defaultdict(list)
    in_earlier_files: set[tuple[str, str, float]] = set()
    for name, part in parts:
        own_grids = {id(scan.wavelengths): scan.wavelengths for scan in part.scans}  # usually one for thousands
        same = {key: grids.setdefault(grid.tobytes(), grid) for key, grid in own_grids.items()}
        for scan in part.scans:
            shared = same[id(scan.wavelengths)]
            whole.scans.append(scan if scan.wavelengths is shared else replace(scan, wavelengths=shared))
        # A value that a second file repeats is a copy, not a duplicate analysis.
        whole.references += [item for item in part.references if _result(item) not in in_earlier_files]
        in_earlier_files.update(map(_result, part.references))
        for sample_id, metadata in part.metadata.items():
            whole.metadata[sample_id] = metadata | whole.metadata.get(sample_id, {})
        whole.telling |= part.telling
        whole.columns |= part.columns
        whole.answers |= part.answers
        whole.mappings_used += [used for used in part.mappings_used if used not in whole.mappings_used]
        for source in part.sources:
            alike[source.format, source.quantity, source.bands, source.range].append((name, source))
        for note in part.notes:
            noted[note] += [name] if name else []

    for sources in alike.values():
        names, scans = [name for name, _ in sources], sum(source.scans for _, source in sources)
        whole.sources.append(replace(sources[0][1], files=len(set(names)), first_file=names[0], scans=scans))
    whole.notes = [Message(note).at(listed(names, 3) if names else "") for note, names in noted.items()]
    if len(whole.notes) > limits.NOTES:
        whole.notes[limits.NOTES :] = [f"There are {len(whole.notes) - limits.NOTES:,} more notes."]
    return whole


def refuse_false_joins(parts: Parts) -> None:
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
            raise InputError(in_doubt(problem))


def _refuse_mixed_samples(parts: Parts, is_control: Callable[[str], bool] | None) -> None:
    """The topsoil's table and the subsoil's may use the same ids, and their scans or values must not be averaged."""
    first_with: dict[tuple[str, str | None], tuple[str | None, Reading]] = {}
    for name, part in parts:
        held: list[tuple[str, str | None]] = [(scan.sample_id, None) for scan in part.scans]
        for key in held + [(item.sample_id, item.property) for item in part.references] if part.telling else ():
            sample_id, (other_name, other) = key[0], first_with.setdefault(key, (name, part))
            entries = part.metadata.get(sample_id, {}), other.metadata.get(sample_id, {})
            column = other is not part and telling_apart(part.telling, *entries)
            if column and not (is_control and is_control(sample_id)):
                raise InputError(two_samples(sample_id, column, f"{other_name} and {name}"))


def telling_apart(columns: Collection[str], first: Mapping[str, str], second: Mapping[str, str]) -> str | None:
    """The first of these columns of depths and dates in which two samples' metadata differ."""
    shared = (column for column in sorted(columns) if column in first and column in second)
    return next((c for c in shared if as_depth(first[c]).casefold() != as_depth(second[c]).casefold()), None)


def two_samples(sample_id: str, column: str, places: str) -> str:
    return in_doubt(
        f"The id {quoted(sample_id)} differs in {quoted(column)} between {places}, and one id at two depths or dates"
        " is two samples. In `columns`, make the id and any date parts of the id or, if these are replicates, make"
        " the column metadata."
    )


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


def _refuse_mixed_references(parts: Parts) -> None:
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
