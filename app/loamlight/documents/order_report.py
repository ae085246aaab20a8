"""An order's report, for the lab's client."""

from dataclasses import dataclass, field

from loamlight.calibration.groups import plain
from loamlight.documents.rendering import DOCUMENTS
from loamlight.schemas.flags import FLAGS
from loamlight.schemas.reports import ReportContent, ReportedProperty, ReportedResult, ReportView

STAMP = "<!-- stamp -->"  # users' text is escaped, so it cannot hold this
MOST_COLUMNS = 6  # besides the sample's id, in one table on an upright page


@dataclass
class Changes:
    """From the revision before."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    former: dict[tuple[str, str], ReportedResult] = field(default_factory=dict)  # by sample and property
    analysed: dict[str, list[str]] = field(default_factory=dict)  # samples with a new analysis, by property
    revised: dict[str, int] = field(default_factory=dict)  # how many other results differ, by property


def order_report(content: ReportContent, previous: ReportContent | None) -> str:
    raised = {flag for sample in content.samples for result in sample.results.values() for flag in result.flags}
    results = [result for sample in content.samples for result in sample.results.values()]
    has_texture = any(result.texture_class for result in results)
    return DOCUMENTS.get_template("order_report.html").render(
        report=content,
        changes=_changes(previous, content) if previous else None,
        tables=_tables(content.properties, len(content.metadata) + has_texture),
        marks={flag: number for number, flag in enumerate((flag for flag in FLAGS if flag in raised), 1)},
        meanings=FLAGS,
        has_texture=has_texture,
        unsure=[
            sample.sample_id
            for sample in content.samples
            if any(result.status != "ok" for result in sample.results.values())
        ],
        running_title=f"Test report {content.number}, revision {content.revision}",
    )


def stamped(page: str, report: ReportView | None) -> str:
    """The page with what has become of it, across every sheet. Without a `report` it is a draft."""
    if report and report.standing == "current":
        return page
    return page.replace(STAMP, DOCUMENTS.get_template("stamp.html").render(report=report), 1)


def _tables(properties: list[ReportedProperty], other_columns: int) -> list[list[ReportedProperty]]:
    first = max(MOST_COLUMNS - other_columns, 1)
    rest = range(first, len(properties), MOST_COLUMNS)
    return [properties[:first], *(properties[start : start + MOST_COLUMNS] for start in rest)]


def _changes(before: ReportContent, after: ReportContent) -> Changes:
    old, new = ({sample.sample_id: sample for sample in report.samples} for report in (before, after))
    changes = Changes([name for name in new if name not in old], [name for name in old if name not in new])
    described = [_details(report) for report in (before, after)]
    changes.details = [what for what, text in described[1].items() if described[0][what] != text]
    if changes.removed and plain(before.details.client) != plain(after.details.client):  # those are another client's
        changes.removed, changes.details = [], [*changes.details, "the samples that the report covers"]
    if any(old[name].metadata != sample.metadata for name, sample in new.items() if name in old):
        changes.details.append("the samples' details")
    for name in (name for name in new if name in old):
        for measured in old[name].results.keys() - new[name].results.keys():
            changes.revised[measured] = changes.revised.get(measured, 0) + 1
        for measured, result in new[name].results.items():
            if (former := old[name].results.get(measured)) == result:
                continue
            if former and former.value != result.value:
                changes.former[name, measured] = former
            if result.source == "analysis" and (not former or former.source == "estimate"):
                changes.analysed.setdefault(measured, []).append(name)
            else:
                changes.revised[measured] = changes.revised.get(measured, 0) + 1
    return changes


def _details(report: ReportContent) -> dict[str, object]:
    details = report.details
    return {
        "the laboratory's details": report.laboratory,
        "the client's details": (details.client, details.client_address, details.client_reference),
        "the date of receipt": details.received_on,
        "the level of the ranges": details.level,
        "the remarks": report.remarks,
        "the calibrations": [(reported.model, reported.version, reported.unit) for reported in report.properties],
    }
