"""Tables and progress bars on a terminal. Users' text is never taken for markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table

from loamlight.errors import listed
from loamlight.progress import Progress
from loamlight.schemas.controls import ControlChart
from loamlight.schemas.mappings import RememberedMapping, TablesPreview
from loamlight.schemas.models import Trained
from loamlight.schemas.names import heading
from loamlight.schemas.predictions import BatchView, PredictionView
from loamlight.schemas.samples import Regrouped
from loamlight.schemas.uploads import UploadReport


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def rounded(number: float | None, decimals: int) -> str | None:
    return None if number is None else f"{number:.{decimals}f}"


def interval(result: PredictionView, decimals: int) -> str | None:
    return None if result.upper is None else f"{rounded(result.lower, decimals)} to {rounded(result.upper, decimals)}"


def print_flags(results: Iterable[PredictionView]) -> None:
    """What each flag among them means."""
    for flag, text in {flag: text for result in results for flag, text in result.explanations.items()}.items():
        print(f"{flag}: {text}")


def print_batch(batch: BatchView) -> None:
    rows = [
        (
            item.sample_id,
            " ".join(filter(None, (rounded(item.value, batch.decimals), item.class_name or item.texture_class))),
            interval(item, batch.decimals),
            item.status,
            " ".join(item.flags),
        )
        for item in batch.predictions
    ]
    title = heading(batch.label or batch.property, batch.unit)
    print_table(["Sample", title, f"{100 * batch.level:g}% interval", "Status", "Flags"], rows)
    print_flags(batch.predictions)
    for note in batch.notes:
        print(note)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        *rich.progress.Progress.get_default_columns()[1:],
    )
    console = Console(stderr=True)
    with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


def print_upload(report: UploadReport) -> None:
    rows = [(item.format, item.files, item.scans, item.quantity, item.range) for item in report.read]
    print_table(["Read as", "Files", "Scans", "Quantity", "Range"], rows)
    print(
        f"{report.scans_added} scans added, {report.scans_repeated} already there; {report.samples_added} new samples."
    )
    if report.properties:
        counts = ", ".join(f"{number} {outcome}" for outcome, number in report.values)
        print(f"Values of {listed(report.properties)}: {counts}.")
    if report.kept:
        kept = [(item.sample_id, item.property, item.stored, item.sent) for item in report.kept]
        print_table(["Kept as stored", "Property", "Stored", "Sent"], kept)
    if report.unmatched:
        print_table(
            ["No scan yet", "Near matches"], [(item.sample_id, listed(item.near_matches)) for item in report.unmatched]
        )
    odd = [
        f"{item.sample_id}: scans disagree ({listed(item.disagreeing)})."
        for item in report.replicates
        if item.disagreeing
    ]
    for note in (*odd, *report.notes):
        print(note)
    if not report.stored:
        print("This was a dry run; nothing was stored.")


def print_regrouping(shown: Regrouped) -> None:
    def values(name: str) -> str:
        return ", ".join(f"{measured} {value:g}" for measured, value in shown.values.get(name, {}).items())

    if shown.samples:
        rows = [(name, listed(scans), values(name)) for name, scans in shown.samples.items()]
        print_table(["Sample", "Scans", "Values"], rows)
    else:
        print("Nothing would change.")
    for effect in shown.effects:
        print(f"{effect.sample_id}: {effect.text}")


def print_tables(preview: TablesPreview) -> None:
    for shown in preview.tables:
        bands = shown.bands and f"{shown.bands:,} bands of {shown.quantity or 'an unknown quantity'}"
        facts = [
            shown.header_row and f"header in row {shown.header_row}",
            bands,
            shown.mapping and f"mapping {shown.mapping}",
        ]
        print(f"{shown.table}: {', '.join(str(fact) for fact in facts if fact) or 'no header was found'}.")
        rows = [
            (header, about.role, about.name, about.unit, " | ".join(row[column] for row in shown.rows[:3]))
            for column, (header, about) in enumerate(shown.columns.items())
        ]
        print_table(["Header", "Role", "Name", "Unit", "First cells"], rows)
        print(f"The first ids: {listed(shown.sample_ids)}.")
    for problem in preview.problems:
        print(problem)


def print_mappings(mappings: Sequence[RememberedMapping]) -> None:
    rows = []
    for found in mappings:
        answer = found.mapping.model_dump_json(exclude_defaults=True, exclude={"reflectance"})
        rows.append((found.id, listed(found.headers), found.bands, answer))
    print_table(["Mapping", "Headers", "Bands", "Remembered"], rows)


def print_training(trained: Trained) -> None:
    by, metrics = trained.grouping and trained.grouping.by, trained.metrics
    blocks = {
        f"cross-validation, new {by}" if by else "cross-validation": metrics.cross_validation,
        f"cross-validation, known {by}": metrics.within_groups,
        "held out": metrics.validation,
        "fit (optimistic)": metrics.calibration,
    }
    rows = [
        (name, scores.n, *(x and f"{x:.3g}" for x in (scores.rmse, scores.r2, scores.rpiq)))
        for name, scores in blocks.items()
        if scores
    ]
    if rows:
        print_table(["", "Samples", "RMSE", "R2", "RPIQ"], rows)
    for note in (*(f"{item.sample_id}: {item.explanation}" for item in trained.suspect_references), *trained.notes):
        print(note)
    state = "served" if trained.served else "saved, and served once promoted"
    print(f"{trained.model} version {trained.version} is {state}.")


def print_control(chart: ControlChart, latest: int = 20) -> None:
    rows = [
        (
            f"{point.created_at:%F %H:%M}",
            point.instrument or point.bands,
            reading.name,
            *(x and f"{x:.4g}" for x in (reading.value, reading.lower, reading.upper)),
            "FAILED" if reading.has_failed() else "",
        )
        for point in chart.points[-latest:]
        for reading in point.readings
    ]
    print_table(["Sent (UTC)", "Instrument", "Reading", "Value", "Lower limit", "Upper limit", ""], rows)
    print(f"{chart.sample_id} is a control soil, and has {len(chart.points)} checks.")
    for newest in chart.instruments:
        print(f"{newest.instrument or newest.bands}: {newest.state.replace('_', ' ')}")
