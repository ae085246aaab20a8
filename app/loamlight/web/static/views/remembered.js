// The mappings that are remembered for tables' headers.

import { get, remove } from "../api.js";
import { counted, moment } from "../format.js";
import { disclosure, h } from "../ui/dom.js";
import { action } from "../ui/regions.js";
import { column, pagedTable } from "../ui/tables.js";
import { labelOf } from "../wording.js";
import { roleName } from "./mapping.js";

function answers({ mapping: { columns, reflectance: _outline, ...fields } }) {
  return [
    Object.entries(columns).map(([header, about]) => h("div", `${header}: ${roleName(about)}`)),
    Object.entries(fields).map(([name, value]) => value && h("div", `${labelOf(name)}: ${value}`)),
  ];
}

export function rememberedMappings() {
  const forget = ({ id }) => remove(`/v1/mappings/${id}`).then(list.refresh);
  const columns = [
    column("Mapping", ({ id }) => id),
    column("Headers", ({ headers, bands }) => [headers.join(", "), bands > 0 && h("small", `and ${counted(bands, "band")}`)]),
    column("Remembered", answers),
    column("Confirmed", (row) => [moment(row.created_at), h("small", `by ${row.created_by}`)]),
    column("Action", (row) => action("Delete", () => forget(row), "danger")),
  ];
  const whenEmpty = h("p.quiet", "None yet. What you change in a preview is remembered when you confirm the upload.");
  const list = pagedTable(columns, (window) => get("/v1/mappings", window), { whenEmpty, limit: 10 });
  const element = disclosure("Remembered mappings", list);
  element.addEventListener("toggle", () => element.open && list.refresh());
  return Object.assign(element, { refresh: list.refresh });
}
