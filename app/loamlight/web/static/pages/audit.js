import { get } from "../api.js";
import { moment } from "../format.js";
import { button, card, disclosure, empty, h, heading } from "../ui/dom.js";
import { group, text } from "../ui/fields.js";
import { column, pagedTable } from "../ui/tables.js";
import { asPeriod, dayFields } from "../views/period.js";

const LONGEST_DETAIL = 160;

/** Unlike a setting, a record keeps every digit and every empty value. */
function detail(entry) {
  const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const lines = Object.entries(entry.detail).filter(([, value]) => value !== null).map(([name, value]) => `${name.replaceAll("_", " ")}: ${written(value)}`);
  const shown = lines.map((line) => h("small.unbroken", line));
  return lines.join().length > LONGEST_DETAIL ? disclosure("Show", h("div", shown)) : shown;
}

export default function audit() {
  heading({ summary: "Who did what, newest first. No entry can be changed or removed." });
  const filters = {
    actor: text("Who", { type: "search", placeholder: "a key's name" }),
    action: text("Did", { type: "search", placeholder: "such as model.promote" }),
    subject: text("To", { type: "search", placeholder: "such as dataset:soils" }),
  };
  const filter = group({ ...filters, ...dayFields() });
  function narrowing(name) {
    function narrow(entry) {
      filters[name].control.value = entry[name];
      rows.restart();
    }
    return column(filters[name].label, (entry) => button(entry[name], () => narrow(entry), { class: "link" }));
  }
  const rows = pagedTable(
    [
      column("When", (entry) => moment(entry.created_at)),
      ...Object.keys(filters).map(narrowing),
      column("Details", detail),
    ],
    (window) => get("/v1/audit", { ...asPeriod(filter.read()), ...window }),
    { whenEmpty: empty("No such entries", "A filter must match the whole text.") },
  );
  filter.addEventListener("input", rows.restart);
  return card({ title: "Search", help: "Click a name in the table to see only its entries." }, filter, rows);
}
