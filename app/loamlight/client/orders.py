"""Orders, their results and their reports."""

from collections.abc import Sequence
from typing import Any, Literal

from loamlight.client.exports import units_in
from loamlight.client.transport import Transport, path_of
from loamlight.schemas.base import Page
from loamlight.schemas.datasets import DatasetView
from loamlight.schemas.orders import Forecast, OrderResult, OrderState, OrderSummary, OrderView
from loamlight.schemas.predictions import ExportFormat
from loamlight.schemas.reports import Laboratory, ReportTable, ReportView
from loamlight.schemas.uploads import UploadReport


class Orders(Transport):
    def place_order(
        self, name: str, client: str, *, panel: str | None = None, models: Sequence[str] = (), **details: Any
    ) -> DatasetView:
        """Create an order. It is a data set, so `upload`, `suggest` and `exclude` take its name.

        Args:
            name: The lab's name for the order.
            client: Whose samples they are.
            panel: The panel whose properties are estimated.
            models: Models to use instead of a panel, or besides it.
            **details: Any of `client_address`, `client_reference`, `received_on`, `planned_analyses` and `level`.
        """
        order = {"client": client, "panel": panel, "models": list(models), **details}
        return self._post(DatasetView, "/v1/datasets", json={"name": name, "order": order})

    def orders(
        self,
        *,
        state: OrderState | None = None,
        client: str | None = None,
        search: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> Page[OrderSummary]:
        """List the orders, newest first, each with its next step. `search` is part of a name or a client."""
        return self._get(
            Page[OrderSummary], "/v1/orders", state=state, client=client, search=search, limit=limit, offset=offset
        )

    def order(self, name: str) -> OrderView:
        """Say where an order stands, and what its analyses showed."""
        return self._get(OrderView, path_of("datasets", name, "order"))

    def change_order(self, name: str, **details: Any) -> OrderView:
        """Change an order's `client` or any of the details that `place_order` takes."""
        return self._patch(OrderView, path_of("datasets", name, "order"), details)

    def renew_order(self, name: str) -> OrderView:
        """Estimate an order with the versions that are served now."""
        return self._post(OrderView, path_of("datasets", name, "renewals"))

    def order_results(self, name: str, *, limit: int = 10_000, offset: int = 0, **filters: Any) -> Page[OrderResult]:
        """List an order's results. `filters` are `sample_id`, `property`, `status` and `history`."""
        return self._get(Page[OrderResult], path_of("datasets", name, "results"), limit=limit, offset=offset, **filters)

    def export_order(self, name: str, format: ExportFormat, **filters: Any) -> bytes:
        """Download an order's current results. `unscanned=True` adds the samples that have analyses and no scan."""
        return self._bytes("GET", path_of("datasets", name, "results"), format=format, **filters)

    def order_senaite_units(self, name: str) -> dict[str, str]:
        """Say in which unit an order's `senaite` export gives each keyword's values."""
        return units_in(self.export_order(name, "senaite_units"))

    def forecast(self, name: str, analyses: Sequence[int] = (5, 10, 20)) -> Forecast:
        """Say how much each of these numbers of further analyses would narrow an order's intervals."""
        return self._get(Forecast, path_of("datasets", name, "forecast"), analyses=list(analyses))

    def order_work_list(self, name: str, properties: Sequence[str], count: int) -> bytes:
        """Download the samples that `suggest` names, as a CSV to fill in and upload."""
        return self._bytes("GET", path_of("datasets", name, "work-list"), property=list(properties), count=count)

    def unsure_work_list(self, name: str) -> bytes:
        """Download the samples whose estimates only an analysis settles, as a CSV to fill in and upload."""
        return self._bytes("GET", path_of("datasets", name, "order", "work-list"))

    def accept_analysis(self, name: str, sample_id: str, property: str) -> OrderView:
        """Say that a doubted analysis is right, so that it improves the order's other results."""
        body = {"sample_id": sample_id, "property": property}
        return self._post(OrderView, path_of("datasets", name, "acceptances"), json=body)

    def archive_order(self, name: str, archive: str) -> UploadReport:
        """Copy a reported order's analysed samples into the data set `archive`."""
        return self._post(UploadReport, path_of("datasets", name, "archivings"), json={"dataset": archive})

    def describe_laboratory(self, name: str, address: str, contact: str | None = None) -> Laboratory:
        """Give the name and address that head the reports. It needs an admin's key."""
        body = {"name": name, "address": address, "contact": contact}
        return Laboratory.model_validate_json(self._send(self.http.build_request("PUT", "/v1/laboratory", json=body)))

    def laboratory(self) -> Laboratory:
        """Get the name and address that head the reports."""
        return self._get(Laboratory, "/v1/laboratory")

    def draft_report(self, name: str, **fields: Any) -> bytes:
        """Download, as HTML, the report that `issue_report` would issue with the same `fields`."""
        query = {
            field: value or "" for field, value in fields.items() if value not in (None, False) or field == "remarks"
        }
        return self._bytes("GET", path_of("datasets", name, "draft"), **query)

    def issue_report(self, name: str, **fields: Any) -> ReportView:
        """Issue an order's report, or amend it.

        Args:
            name: The order's name.
            **fields: `reason`, which an amendment needs, and any of `authorised_by`, `remarks`, `unscanned` and
                `metadata`, the list of columns to print.
        """
        return self._post(ReportView, path_of("datasets", name, "reports"), json=fields)

    def withdraw_report(self, name: str, revision: int, reason: str) -> ReportView:
        """Withdraw the current revision of an order's report."""
        route = path_of("datasets", name, "reports", revision, "withdrawal")
        return self._post(ReportView, route, json={"reason": reason})

    def reports(self, order: str | None = None, *, limit: int = 100, offset: int = 0) -> Page[ReportView]:
        """List issued reports, newest first. A client's key lists only that client's."""
        return self._get(Page[ReportView], "/v1/reports", order=order, limit=limit, offset=offset)

    def order_report(self, name: str, revision: int, format: Literal["html", "csv", "xlsx"] = "html") -> bytes:
        """Download an issued report, or its table."""
        route = path_of("datasets", name, "reports", revision)
        return self._bytes("GET", route) if format == "html" else self._bytes("GET", f"{route}/table", format=format)

    def report_table(self, name: str, revision: int) -> ReportTable:
        """Get all that an issued report says."""
        return self._get(ReportTable, path_of("datasets", name, "reports", revision, "table"))
