import { address, EVERYTHING, get, path } from "../api.js";
import { query } from "../context.js";
import { fixed, moment, NONE } from "../format.js";
import { card, empty, h, heading, link, nextStep, put } from "../ui/dom.js";
import { choice, group, text } from "../ui/fields.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { asPeriod, dayFields } from "../views/period.js";
import { classOf, exports, flagsColumn, interval, levelName, sampleColumn, statusColumn } from "../views/predictions.js";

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
  column("Class", classOf),
  statusColumn,
  flagsColumn,
  numberColumn("Batch", (row) => link(moment(row.created_at), path`/results/${row.batch_id}`)),
];

export default async function results() {
  heading({ summary: "Every recorded prediction, newest first." });
  const { items } = await get("/v1/models", EVERYTHING);
  const before = Object.fromEntries(query);
  const filter = group({
    search: text("Sample id", { type: "search", placeholder: "any part of it", value: before.search }),
    metadata: text("Detail", { type: "search", placeholder: "client=Hill Farm", value: before.metadata }),
    model: choice("Model", [["", "Any"], ...items.map(({ name }) => name)], { value: before.model }),
    version: text("Version", { inputmode: "numeric", value: before.version }),
    status: choice("Status", STATUSES, { value: before.status }),
    ...dayFields(before),
  });
  const tools = h(".row");
  let searches = 0;
  async function load(window) {
    history.replaceState(null, "", address(location.pathname, filter.read())); // so that Back returns to this search
    const wanted = asPeriod(filter.read());
    const search = ++searches;
    put(tools);
    const page = await get(ROUTE, { ...wanted, ...window });
    if (search === searches) put(tools, page.total > 0 && exports(ROUTE, wanted));
    return page;
  }
  const whenEmpty = empty(
    "No predictions found",
    "Widen the search, or predict some scans.",
    nextStep("Predict new scans", "/predict"),
  );
  const rows = pagedTable(COLUMNS, load, { whenEmpty, fields: filter });
  filter.addEventListener("input", rows.restart);
  return card({ title: "Search", help: "A download holds every match.", tools }, filter, rows);
}
