import { EVERYTHING, get, path } from "../api.js";
import { fixed, moment, NONE } from "../format.js";
import { card, empty, h, heading, link, nextStep, put } from "../ui/dom.js";
import { choice, group, text } from "../ui/fields.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { exports, flagsColumn, interval, levelName, sampleColumn, statusColumn } from "../views/predictions.js";

const ROUTE = "/v1/predictions";
const STATUSES = [
  ["", "Any"],
  ["ok", "OK"],
  ["review", "Review"],
  ["rejected", "Rejected"],
];

const COLUMNS = [
  sampleColumn,
  column("Model", (row) => `${row.model}, version ${row.version}`),
  numberColumn("Value", (row) =>
    row.value === null ? NONE : h("strong", `${fixed(row.value, row.decimals)} ${row.unit ?? ""}`),
  ),
  numberColumn(
    "Interval",
    (row) => interval(row, row.decimals) + (row.lower === null ? "" : ` (${levelName(row.level)})`),
  ),
  column("Class", (row) => row.class ?? NONE),
  statusColumn,
  flagsColumn,
  numberColumn("Batch", (row) => link(moment(row.created_at), path`/results/${row.batch_id}`)),
];

export default async function results() {
  heading({ summary: "Every recorded prediction, newest first." });
  const { items } = await get("/v1/models", EVERYTHING);
  const filter = group({
    sample_id: text("Sample id", { type: "search", placeholder: "the whole id" }),
    model: choice("Model", [["", "Any"], ...items.map(({ name }) => [name, name])]),
    status: choice("Status", STATUSES),
    since: text("Since (UTC)", { type: "date" }),
  });
  const tools = h(".row");
  async function load(window) {
    const page = await get(ROUTE, { ...filter.read(), ...window });
    put(tools, page.total > 0 && exports(ROUTE, filter.read()));
    return page;
  }
  const whenEmpty = empty(
    "No predictions found",
    "Widen the search, or predict some scans.",
    nextStep("Predict new scans", "/predict"),
  );
  const rows = pagedTable(COLUMNS, load, { whenEmpty });
  filter.addEventListener("input", rows.restart);
  return card({ title: "Search", help: "A download holds every match.", tools }, filter, rows);
}
