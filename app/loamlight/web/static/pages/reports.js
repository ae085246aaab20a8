import { get } from "../api.js";
import { isAnalyst } from "../context.js";
import { card, empty, heading, link } from "../ui/dom.js";
import { column, pagedTable } from "../ui/tables.js";
import { orderTab } from "../views/order.js";
import { reportColumn, STANDING_COLUMNS } from "../views/reports.js";

const COLUMNS = [
  reportColumn,
  column("Order", ({ order }) => (isAnalyst ? link(order, orderTab(order, "report")) : order)),
  column("Client", (report) => report.client),
  ...STANDING_COLUMNS,
];

export default function reports() {
  heading({ summary: "Newest first. Open a report to read or print it. Only a current one holds." });
  const whenEmpty = empty("No reports yet", "A report appears here once the laboratory has issued it.");
  return card({}, pagedTable(COLUMNS, (window) => get("/v1/reports", window), { whenEmpty }));
}
