import { address, EVERYTHING, get, post } from "../api.js";
import { counted, phrase } from "../format.js";
import { card, caution, disclosure, download, empty, facts, h, notice } from "../ui/dom.js";
import { check, text } from "../ui/fields.js";
import { action, region } from "../ui/regions.js";
import { column, numberColumn, pagedTable, pageOf } from "../ui/tables.js";
import { guidance, lackOfResults, openOrder, titleOf } from "../views/order.js";
import { resultCell, sampleButton } from "../views/order-sample.js";
import { exports, levelName, senaiteFiles } from "../views/predictions.js";

/** Each sample's results, as a list. */
async function bySample(route) {
  const results = [];
  let page;
  do {
    page = await get(`${route}/results`, { ...EVERYTHING, offset: results.length });
    results.push(...page.items);
  } while (page.items.length > 0 && results.length < page.total);
  return [...Map.groupBy(results, (result) => result.sample_id).values()];
}

function renewal(order, changed) {
  const newer = Object.entries(order.newer_versions).map(([model, version]) => `version ${version} of ${model}`);
  const advice = `The service now serves ${newer.join(", ")}. This order keeps its versions until you renew it.`;
  const renew = () => post(`${order.route}/renewals`).then(changed);
  return newer.length > 0 && notice(h(".guidance", h("p", advice), action("Renew", renew)));
}

function columnsOf(order, samples, changed) {
  const texture = (results) => results.find((result) => result.texture_class)?.texture_class;
  return [
    column("Sample", ([{ sample_id: id, metadata }]) => [sampleButton(order, id, changed), h("small", Object.values(metadata).join(" · "))]),
    ...order.properties.map(({ property, label, unit }) =>
      numberColumn(titleOf({ label, unit }), (results) => resultCell(results.find((result) => result.property === property))),
    ),
    samples.some(texture) && column("Texture", texture),
    numberColumn("Scans", ([first]) => first.scans.length),
    column("Flags", (results) => [...new Set(results.flatMap((result) => result.flags))].map(phrase).join(", ")),
  ];
}

function downloads(route) {
  const as = (format) => address(`${route}/results`, { format });
  return disclosure("Other formats", h(".row", download("A row for each sample", as("wide")), senaiteFiles(as)));
}

export default function orderResults() {
  // They outlast a correction, which fills the page anew.
  const search = text("Find an id", { type: "search" });
  const onlyUnsure = check("Show only those that need attention");
  let rows;
  for (const control of [search, onlyUnsure]) control.addEventListener("input", () => rows.restart());
  const isWanted = (results) =>
    results[0].sample_id.toLowerCase().includes(search.read()?.toLowerCase() ?? "") &&
    (!onlyUnsure.read() || results.some(({ status }) => status !== "ok"));

  const page = region(async () => {
    const order = await openOrder();
    if (lackOfResults(order)) return lackOfResults(order);
    const samples = await bySample(order.route);
    const whenEmpty = empty("No such samples", "Show all of them, or clear the search.");
    rows = pagedTable(columnsOf(order, samples, page.refresh), (window) => pageOf(samples.filter(isWanted), window), { whenEmpty });
    const meanings = [...new Map(samples.flat().flatMap((result) => Object.entries(result.explanations)))];
    const help = `${counted(samples.length, "sample")}, with ${levelName(order.level)} intervals. Open one for its history and scans.`;
    const versions = order.properties.map(({ label, model, version }) => `${label} by ${model}, version ${version}`);
    return [
      guidance(order),
      renewal(order, page.refresh),
      card(
        { title: "Results", help, tools: exports(`${order.route}/results`) },
        caution(...order.notes),
        h(".row", search, onlyUnsure),
        rows,
        meanings.length > 0 && facts(...meanings.map(([flag, meaning]) => [phrase(flag), meaning])),
        h("p.quiet", `${versions.join("; ")}.`),
        downloads(order.route),
      ),
    ];
  });
  return page;
}
