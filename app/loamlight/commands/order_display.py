"""Orders on a terminal."""

from collections.abc import Sequence
from itertools import groupby

from loamlight.commands.display import interval, print_flags, print_table, rounded
from loamlight.errors import listed
from loamlight.schemas.base import Page
from loamlight.schemas.names import heading
from loamlight.schemas.orders import Forecast, NextStep, OrderResult, OrderSummary, OrderView
from loamlight.schemas.reports import ReportView

NEXT_STEPS: dict[NextStep | None, str] = {
    "upload_scans": "upload its scans",
    "rescan": "upload rescans",
    "analyse": "analyse samples, and upload the values",
    "check_analyses": "correct or accept the doubtful analyses",
    "issue": "issue the report",
    "amend": "amend the report",
    None: "none",
}


def print_orders(page: Page[OrderSummary]) -> None:
    rows = [
        (order.name, order.client, order.samples, _state(order), NEXT_STEPS[order.next_step], order.report_number)
        for order in page.items
    ]
    print_table(["Order", "Client", "Samples", "State", "Next step", "Report"], rows)
    if page.total > len(rows):
        print(f"These are the newest {len(rows)} of {page.total:,}; narrow the list with --state or --search.")


def print_order(order: OrderView, reports: Sequence[ReportView]) -> None:
    print(f"{order.name} for {order.client}: {order.samples} samples, {order.for_review} with an unsure result.")
    print_findings(order)
    for found in order.properties:
        for doubt in found.doubtful:
            estimate = "" if doubt.estimate is None else f", and was estimated as {doubt.estimate:.{found.decimals}f}"
            print(f"In doubt: the {found.label} of {doubt.sample_id} is {doubt.value:g}{estimate}.")
    if order.to_rescan:
        print(f"There is no sound scan of {listed(order.to_rescan, 20)}.")
    for model, version in order.newer_versions.items():
        print(f"Version {version} of {model} is served by now; `renew` the order to use it.")
    for note in order.notes:
        print(note)
    if reports:
        rows = [
            (one.number, one.revision, one.standing, f"{one.created_at:%F}", one.withdrawal_reason or one.reason)
            for one in reports
        ]
        print_table(["Report", "Revision", "Standing", "Issued", "Reason"], rows)
    print(f"State: {_state(order)}. Next step: {NEXT_STEPS[order.next_step]}.")


def print_findings(order: OrderView) -> None:
    rows = [
        (
            heading(found.label, found.unit),
            f"{found.model} {found.version}",
            found.analysed,
            found.verdict,
            *(rounded(figure, found.decimals) for figure in (found.bias, found.rmse_before, found.rmse_after)),
        )
        for found in order.properties
    ]
    print_table(["Property", "Version", "Analysed", "Verdict", "Bias", "RMSE before", "RMSE after"], rows)


def print_results(order: OrderView, results: Sequence[OrderResult]) -> None:
    """A row for each sample."""
    rows = []
    for sample_id, of_sample in groupby(results, lambda result: result.sample_id):
        by_property = {result.property: result for result in of_sample}
        flags = dict.fromkeys(flag for result in by_property.values() for flag in result.flags)
        rows.append(
            (sample_id, *(_cell(by_property.get(found.property)) for found in order.properties), " ".join(flags))
        )
    print_table(["Sample", *_headings(order), "Flags"], rows)
    print(f"In brackets is the {100 * order.level:g}% interval of an estimate.")
    print_flags(results)


def print_forecast(order: OrderView, forecast: Forecast) -> None:
    def widths(half_widths: dict[str, float | None]) -> list[str | None]:
        shown = (rounded(half_widths[found.property], found.decimals) for found in order.properties)
        return [width and f"+/- {width}" for width in shown]

    rows = [(each.analyses, f"{each.narrower_by:.0%}", *widths(each.half_widths)) for each in forecast.options]
    columns = ["More analyses", "Narrower by", *_headings(order)]
    print_table(columns, [(0, None, *widths(forecast.half_widths)), *rows])


def _headings(order: OrderView) -> list[str]:
    return [heading(found.label, found.unit) for found in order.properties]


def _state(order: OrderSummary) -> str:
    return order.state.replace("_", " ")


def _cell(result: OrderResult | None) -> str | None:
    if result is None:
        return None
    value, bounds = rounded(result.value, result.decimals), interval(result, result.decimals)
    origin = "analysed" if result.source == "analysis" else bounds and f"({bounds})"
    return " ".join(filter(None, [value, origin, result.class_name, "" if result.status == "ok" else result.status]))
