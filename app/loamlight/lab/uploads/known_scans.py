"""Which of an upload's scans are stored already, and under which samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from loamlight.errors import InputError, listed
from loamlight.spectra.scan import Scan
from loamlight.store.database import Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import Dataset, Sample, StoredScan


@dataclass
class Sifted:
    fresh: list[int] = field(default_factory=list)  # positions of the scans to store
    present_ids: dict[str, str] = field(default_factory=dict)  # of sent ids that were since renamed or merged
    stayed: bool = False  # some are stored under other samples than they were sent for
    notes: list[str] = field(default_factory=list)


def sift(
    db: Transaction, dataset: Dataset, sent: Sequence[Scan], digests: Sequence[str], valued: Collection[str]
) -> Sifted:
    """Tell the new scans from those that are stored already.

    A scan is stored already if its spectrum is, under its name or its sample's. `valued` are the ids sent with values.
    """
    query = select(StoredScan.sha256, StoredScan.name, Sample.name).join(Sample).where(Sample.dataset_id == dataset.id)
    holder_of: dict[tuple[str, str], str] = {}
    first_holder: dict[str, str] = {}
    for digest, scan_name, sample_name in rows_among(db, query, StoredScan.sha256, set(digests)):
        holder_of[digest, sample_name] = sample_name
        holder_of.setdefault((digest, scan_name), sample_name)
        first_holder.setdefault(digest, sample_name)

    found, twins = Sifted(), []
    holders: dict[str, set[str]] = {}
    for row, (scan, digest) in enumerate(zip(sent, digests, strict=True)):
        if holder := holder_of.get((digest, scan.sample_id)) or holder_of.get((digest, scan.name)):
            holders.setdefault(scan.sample_id, set()).add(holder)
            continue
        found.fresh.append(row)
        holder_of[digest, scan.sample_id] = scan.sample_id
        if first_holder.setdefault(digest, scan.sample_id) != scan.sample_id:
            twins.append(f"{scan.sample_id} = {first_holder[digest]}")
    if twins:
        found.notes.append(
            f"Some samples have identical spectra, and will share a fold; remove any copies: {listed(twins)}."
        )

    growing = {sent[row].sample_id for row in found.fresh}
    moved = {name: sorted(samples) for name, samples in holders.items() if samples != {name}}
    elsewhere = {name: samples for name, samples in moved.items() if name not in samples}
    if torn := {
        name: samples for name, samples in elsewhere.items() if name in growing or (name in valued and samples[1:])
    }:
        raise InputError(
            f"Some scans are stored already under other samples: {_described(torn)}. To group them anew, regroup"
            " the data set's replicates, or merge those samples by renaming them."
        )
    if moved:
        found.stayed = True
        found.notes.append(
            f"Scans stay with the samples that hold them already: {_described(moved)}. An upload regroups nothing"
            " that is stored; to do that, regroup the data set's replicates."
        )
    found.present_ids = {name: samples[0] for name, samples in elsewhere.items()}
    return found


def _described(holders: dict[str, list[str]]) -> str:
    return listed((f"{name} is {' and '.join(samples[:3])}" for name, samples in holders.items()), 4)
