// Issued reports as a table's columns, for the lab and for its client.

import { address, path } from "../api.js";
import { moment } from "../format.js";
import { badge, download, h } from "../ui/dom.js";
import { column } from "../ui/tables.js";

export const reportRoute = ({ order, revision }) => path`/v1/datasets/${order}/reports/${revision}`;

const tables = (report) =>
  Object.entries({ csv: "CSV", xlsx: "Excel" }).map(([format, name]) => download(name, address(`${reportRoute(report)}/table`, { format })));

export const reportColumn = column("Report", (report) =>
  h("a", { href: reportRoute(report), target: "_blank" }, `${report.number}, revision ${report.revision}`),
);

export const STANDING_COLUMNS = [
  column("Standing", (report) => [
    badge(report.standing),
    report.reason && h("small", `Amendment: ${report.reason}`),
    report.withdrawal_reason && h("small", `Withdrawn: ${report.withdrawal_reason}`),
  ]),
  column("Issued", (report) => [moment(report.created_at), h("small", `Authorised by ${report.authorised_by}`)]),
  column("Table", (report) => h(".row", tables(report))),
];
