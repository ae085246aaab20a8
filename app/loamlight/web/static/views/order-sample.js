// One sample of an order: its results now and before, and where each came from.

import { EVERYTHING, get } from "../api.js";
import { fixed, moment, phrase } from "../format.js";
import { badge, button, dialog, disclosure, h } from "../ui/dom.js";
import { action, region } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { titleOf } from "./order.js";
import { interval } from "./predictions.js";
import { editSample } from "./sample-editor.js";

/** The value, above its interval or the word that it was analysed. */
export function resultCell(result) {
  if (!result) return null;
  const { value, decimals, source, status } = result;
  return [
    status !== "ok" && [badge(status), " "],
    value !== null && h("strong", fixed(value, decimals)),
    value !== null && h("small", source === "analysis" ? "analysed" : interval(result, decimals)),
    result.class && h("small", result.class),
  ];
}

const COLUMNS = [
  column("Property", titleOf),
  numberColumn("Result", (result) => [
    resultCell(result),
    result.held_out && h("small", `estimated ${fixed(result.held_out.value, result.decimals)}`),
  ]),
  column("Flags", (result) => result.flags.map(phrase).join(", ")),
  column("Model and scans", (result) => [`${result.model}, version ${result.version}`, h("small", result.files.join(", "))]),
];
const FORMER = [...COLUMNS, column("Until", (result) => moment(result.replaced_at))];

function showSample({ route, properties: [first] }, id, onChange) {
  async function correct() {
    const dataset = await get(route);
    box.close();
    editSample({ ...dataset, route, property: { name: first.property } }, id, onChange);
  }
  const results = region(async () => {
    const { items } = await get(`${route}/results`, { sample_id: id, history: true, ...EVERYTHING });
    const former = items.filter((result) => result.replaced_at);
    return [
      table(COLUMNS, items.filter((result) => !result.replaced_at)),
      former.length > 0 && disclosure(`Earlier results (${former.length})`, table(FORMER, former, { limit: 10 })),
    ];
  });
  const box = dialog(id, results, action("Scans and corrections…", correct));
}

export const sampleButton = (order, id, onChange) => button(id, () => showSample(order, id, onChange), { class: "link" });
