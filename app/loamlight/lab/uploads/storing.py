"""Adding what was read to a data set: all of it, or nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from loamlight.arrays import Floats
from loamlight.errors import ConflictError, InputError, Message, TooLargeError, listed
from loamlight.lab.datasets import catalogue, corrections, matching, metadata, originals, references, samples, scans
from loamlight.lab.datasets.export import EXCLUSION_COLUMN
from loamlight.lab.orders import receiving
from loamlight.lab.predictions import control_soils
from loamlight.lab.uploads import known_scans, mappings, offers, plausibility, review
from loamlight.readers import Reading, limits
from loamlight.readers.merging import telling_apart, two_samples
from loamlight.schemas.readings import File
from loamlight.schemas.samples import Replicates
from loamlight.schemas.uploads import Existing, Unmatched, UploadFields, UploadReport
from loamlight.spectra import grid
from loamlight.spectra.scan import Scan, on_one_grid, rows_by_grid
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import HAS_SCANS, Dataset, Order, Sample, StoredScan

LARGE_BYTES = 2**23


def add(
    store: Store, db: Transaction, name: str, reading: Reading, files: Sequence[File], rules: UploadFields
) -> UploadReport:
    """Every upload, adoption and archiving goes through here, so none can pass by an order's rules."""
    dataset, started = catalogue.find_to_change(db, name), now()
    order = db.get(Order, dataset.id)
    order_notes = receiving.admit(store, db, dataset, order, reading) if order else []
    valued = dict.fromkeys(item.sample_id for item in reading.references)
    names = dict.fromkeys(scan.sample_id for scan in reading.scans) | valued
    digests = scans.known_hashes(db, dataset, reading.scans)
    sifted = known_scans.sift(db, dataset, reading.scans, digests, valued)
    fresh, notes = [reading.scans[row] for row in sifted.fresh], _first_notes(reading, sifted)
    added = Counter(scan.sample_id for scan in fresh)
    wanted = dict.fromkeys(added) | valued | dict.fromkeys(reading.metadata)
    scanned = {scan.sample_id for scan in reading.scans}
    recalled = matching.joined_before(
        db, dataset, [item for item in reading.references if item.sample_id not in scanned]
    )
    present = {name: sifted.present_ids.get(name) or recalled.get(name, name) for name in wanted}
    stored = matching.ensure_samples(db, dataset, dict.fromkeys(present.values()))
    ids = {name: stored[now_called] for name, now_called in present.items()}

    problems: list[str] = []
    try:
        spectra = _on_the_grid(dataset, fresh, reading.most_band_values, notes)
    except TooLargeError:
        raise
    except InputError as error:
        problems += error.problems
    try:
        notes += plausibility.check(db, dataset, reading.references)
        sent_before = rules.existing == "duplicate" and originals.has_all(db, dataset, files)
        recorded = references.record(db, dataset, reading.references, ids, rules.existing, sent_before=sent_before)
    except InputError as error:
        problems += error.problems
    if problems:
        raise InputError(*problems)

    touched = [ids[name] for name in added]
    if rescanned := [name for (name,) in rows_among(db, select(Sample.name).where(HAS_SCANS), Sample.id, touched)]:
        _refuse_other_layers(db, reading, {name: ids[name] for name in added})
        notes.append(f"These samples had scans already, and the new ones are their replicates: {listed(rescanned)}.")
    counts, described = recorded.counts, _set_metadata(db, reading.metadata, ids, rules.existing)
    changed = bool(counts.added or counts.replaced or described)
    file_ids = originals.keep(db, dataset, _worth_keeping(files, reading, fresh, changed))
    if sum(values.nbytes for values in spectra) > LARGE_BYTES:
        db.defer_checkpoint()
    rows = (
        _row(scan, digests[row], values, ids, file_ids)
        for scan, row, values in zip(fresh, sifted.fresh, spectra, strict=True)
    )
    for batch in batches(rows, 100):
        db.insert(StoredScan, batch)

    first_scanned = {ids[name]: name for name in added.keys() - rescanned}
    waited = review.waited(db, first_scanned, reading.references, started)
    unmatched = matching.unmatched(db, dataset, [recalled.get(name, name) for name in names])
    joined = _near_matches(unmatched) if rules.join_near_matches else {}
    if joined:
        pairs = [(samples.find(db, dataset, old), samples.find(db, dataset, new)) for old, new in joined.items()]
        merged = corrections.merge(db, dataset, pairs, rules.existing)
        recorded.kept += merged.kept
        recorded.notes += merged.notes
        counts.kept += merged.counts.kept
    unmatched = [item for item in unmatched if item.sample_id not in joined]
    if _near_matches(unmatched):
        notes.append("`join_near_matches` joins each unmatched id that resembles just one scanned sample.")
    if warned := [scan.name for scan in reading.scans if scan.warnings]:
        notes.append(f"The instrument gave a warning, such as saturation, for {listed(warned)}.")
    replicated = [name for name, count in (added + Counter(rescanned)).items() if count > 1]
    ranges = review.ranges(db, dataset, reading.references)
    report = UploadReport(
        read=reading.sources,
        samples_added=len(added) - len(rescanned),
        scans_added=len(fresh),
        scans_repeated=len(reading.scans) - len(fresh),
        properties=sorted({item.property for item in reading.references}),
        metadata_columns=sorted({column for columns in reading.metadata.values() for column in columns}),
        values=counts,
        matched=len({recalled.get(name, name) for name in valued} - {item.sample_id for item in unmatched}),
        unmatched=unmatched,
        joined=recalled | joined,
        replicates=_replicates(db, dataset, {ids[name]: name for name in replicated}),
        ranges=ranges,
        replacements=review.replacements(db, dataset, started) if counts.replaced or joined else [],
        kept=recorded.kept,
        waited=waited,
        grouping_offer=offers.grouping(db, dataset, added, valued, unmatched),
        columns=reading.columns,
        mappings_used=reading.mappings_used,
        notes=[*order_notes, *review.notes(ranges, waited), *recorded.notes, *notes, *_remember(db, reading)],
    )
    detail = report.model_dump(include={"samples_added", "scans_added", "values", "joined"})
    detail |= {"corrected": reading.corrections} if reading.corrections else {}
    db.audit("dataset.upload", f"dataset:{name}", files=listed(file.name for file in files), **detail)
    return report


def _refuse_other_layers(db: Transaction, reading: Reading, ids: Mapping[str, int]) -> None:
    """A scan from another depth or date is no replicate, unless it is a control soil's."""
    query = select(Sample.id, Sample.attributes).where(HAS_SCANS)
    stored = dict(rows_among(db, query, Sample.id, list(ids.values()))) if reading.telling else {}
    for name, key in ids.items():
        column = telling_apart(reading.telling, reading.metadata.get(name, {}), stored.get(key, {}))
        if column and not control_soils.control_of(name, control_soils.marked(db)):
            raise InputError(two_samples(name, column, "this upload and the stored sample"))


def _remember(db: Transaction, reading: Reading) -> list[str]:
    """Having no room to remember is no reason to refuse the data."""
    if not reading.answers:
        return []
    try:
        mappings.remember(db, reading.answers)
    except ConflictError as error:
        return [*error.problems]
    return ["Your answers are remembered with this upload, for later tables with the same headers."]


def _first_notes(reading: Reading, sifted: known_scans.Sifted) -> list[str]:
    """The reader's grouping did not happen for scans that stay where they are stored."""
    return [*(note for note in reading.notes if not (sifted.stayed and Message(note).code == "grouped")), *sifted.notes]


def _on_the_grid(dataset: Dataset, fresh: Sequence[Scan], most_values: int, notes: list[str]) -> list[Floats]:
    """Each scan's reflectance. A data set's grid is the commonest one of its first upload."""
    if not fresh:
        return []
    grids = rows_by_grid(fresh)
    if dataset.wavelengths is None:
        dataset.wavelengths = fresh[max(grids, key=len)[0]].wavelengths
    made = len(fresh) * len(dataset.wavelengths)
    limits.enforce(made, most_values, f"band values once the scans are on the grid of {dataset.name!r}")
    values = [scan.reflectance for scan in fresh]
    if others := [
        row for rows in grids if not grid.same(fresh[rows[0]].wavelengths, dataset.wavelengths) for row in rows
    ]:
        moved = on_one_grid([fresh[row] for row in others], dataset.wavelengths, f"the data set {dataset.name!r}")
        notes += moved.notes
        for row, regridded in zip(others, moved.values, strict=True):
            values[row] = regridded
    return values


def _worth_keeping(files: Sequence[File], reading: Reading, fresh: Sequence[Scan], changed: bool) -> dict[int, File]:
    """All but the files that only repeat stored scans."""
    adding = {scan.upload for scan in fresh}
    repeating = set() if changed and len(files) == 1 else {scan.upload for scan in reading.scans} - adding
    return {at: file for at, file in enumerate(files) if at not in repeating} if changed or fresh else {}


def _row(
    scan: Scan, digest: str, values: Floats, ids: Mapping[str, int], file_ids: Mapping[int, int]
) -> dict[str, Any]:
    owners = {"sample_id": ids[scan.sample_id], "file_id": None if scan.upload is None else file_ids[scan.upload]}
    return owners | scans.as_columns(scan, digest) | {"reflectance": values}


def _set_metadata(
    db: Transaction, sent: Mapping[str, Mapping[str, str]], ids: Mapping[str, int], existing: Existing
) -> bool:
    """Several ids can stand for one sample, and its cell stays if any of them repeats it."""
    rows: dict[int, list[Mapping[str, str]]] = {}
    for name, cells in sent.items():
        rows.setdefault(ids[name], []).append(cells)
    changed = False
    for (sample,) in rows_among(db, select(Sample), Sample.id, rows):
        staying = {
            column: text
            for column, text in sample.attributes.items()
            if existing == "keep" or any(cells.get(column) == text for cells in rows[sample.id])
        }
        merged = sample.attributes | metadata.combined(rows[sample.id]) | staying
        exclusion = merged.pop(EXCLUSION_COLUMN, sample.exclusion)
        if (merged, exclusion) != (sample.attributes, sample.exclusion):
            sample.attributes, sample.exclusion, changed = merged, exclusion, True
    return changed


def _near_matches(unmatched: Sequence[Unmatched]) -> dict[str, str]:
    return {item.sample_id: item.near_matches[0] for item in unmatched if item.near_matches and not item.ambiguous}


def _replicates(db: Transaction, dataset: Dataset, names: Mapping[int, str]) -> list[Replicates]:
    found = scans.by_sample(db, list(names), StoredScan.name, StoredScan.reflectance)
    return [scans.replicates(dataset, names[sample_id], rows) for sample_id, rows in found]
