"""Grouping scans into samples, when the upload asks for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from natsort import index_natsorted, ns

from loamlight.errors import InputError, Message, listed
from loamlight.readers.names import base_name, stem
from loamlight.readers.reading import Reading
from loamlight.schemas.readings import Reference
from loamlight.spectra.scan import Scan

# ASD software appends exactly five digits, so `plot100007` is scan 7 of `plot1`.
_SCAN_NUMBER = re.compile(r"(?<=.)[-_. ]*(\d{5}|(?<=[-_. ])\d{1,4}|(?<!\d)\d{2,4}|(rep|scan)[-_ ]?\d+)$", re.I)


def group_replicates(reading: Reading, rule: str | None, sample_of_file: Mapping[str, str]) -> Reading:
    scans = reading.scans
    if rule in (None, "table"):
        _refuse_namesakes(scans, [scan.sample_id for scan in scans])
    if rule is None or rule == "name" or not scans:
        return reading
    if rule == "prefix":
        samples = [prefix_of(scan.sample_id) for scan in scans]
    elif rule == "table":
        samples = _from_table(scans, sample_of_file, reading.notes)
    else:
        samples = in_runs(scans, int(rule))
        _refuse_namesakes(scans, samples)

    groups = set(samples)
    moved = {
        scan.sample_id: sample
        for scan, sample in zip(scans, samples, strict=True)
        if rule.isdigit() or scan.sample_id not in groups
    }
    metadata: dict[str, dict[str, str]] = {}
    for sample_id, columns in reading.metadata.items():
        sample = moved.get(sample_id, sample_id)
        metadata[sample] = columns | metadata.get(sample, {})
    return replace(
        reading,
        scans=[replace(scan, sample_id=sample) for scan, sample in zip(scans, samples, strict=True)],
        references=_following(reading.references, moved),
        metadata=metadata,
        notes=[*reading.notes, Message(f"{len(scans):,} scans were grouped into {len(groups):,} samples.", "grouped")],
    )


def _refuse_namesakes(scans: Sequence[Scan], samples: Sequence[str]) -> None:
    """Instruments start numbering anew in each folder, so equal file names need not mean the same sample."""
    first_with: dict[tuple[str, str], Scan] = {}
    pairs = []
    for scan, sample in zip(scans, samples, strict=True):
        if scan.file and scan.name == stem(scan.file):
            first = first_with.setdefault((sample, scan.name), scan)
            if _folder_of(first) != _folder_of(scan) and not np.array_equal(first.reflectance, scan.reflectance):
                pairs.append(f"{first.file} and {scan.file}")
    if pairs:
        raise InputError(
            f"Different scans in different folders would get the same sample id: {listed(pairs, 3)}. Rename the files"
            " or, if they are scans of one sample, set `replicates` to name."
        )


def prefix_of(name: str) -> str:
    return _SCAN_NUMBER.sub("", name)


def in_runs(scans: Sequence[Scan], length: int) -> list[str]:
    """A run takes the name of its first scan."""
    if len(scans) % length:
        raise InputError(
            f"{len(scans):,} scans do not divide into runs of {length}; add the missing scans or remove the extra"
            " ones, or set `replicates` to prefix or table."
        )
    order = index_natsorted([(_folder_of(scan), scan.name) for scan in scans], alg=ns.IGNORECASE)
    first_of_run = {index: order[rank - rank % length] for rank, index in enumerate(order)}
    return [scans[first_of_run[index]].name for index in range(len(scans))]


def _folder_of(scan: Scan) -> str:
    return scan.file.removesuffix(base_name(scan.file)) if scan.file else ""


def _from_table(scans: Sequence[Scan], sample_of_file: Mapping[str, str], notes: list[str]) -> list[str]:
    if not sample_of_file:
        raise InputError(
            "`replicates` is table, but no table of files and samples was sent; add one with the columns `file`"
            " and `sample_id`."
        )
    keys = [stem(scan.name) for scan in scans]
    if unlisted := [key for key in dict.fromkeys(keys) if key not in sample_of_file]:
        raise InputError(f"The table of replicates has no row for {listed(unlisted)}; add a row for every scan.")
    if absent := sorted(sample_of_file.keys() - set(keys)):
        notes.append(f"The table of replicates lists files that were not sent: {listed(absent)}.")
    return [sample_of_file[key] for key in keys]


def _following(references: Sequence[Reference], moved: Mapping[str, str]) -> list[Reference]:
    """Values given under a scan's name follow it to its sample, where one repeated for each scan counts once."""
    first_given_for: dict[Reference, str] = {}
    kept = []
    for reference in references:
        followed = replace(reference, sample_id=moved.get(reference.sample_id, reference.sample_id))
        if first_given_for.setdefault(followed, reference.sample_id) == reference.sample_id:
            kept.append(followed)
    return kept
