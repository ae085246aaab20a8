import { EVERYTHING, get } from "../api.js";
import { exact, setting, withUnit } from "../format.js";
import { badge, button, card, csvDownload, empty, h } from "../ui/dom.js";
import { choice, text } from "../ui/fields.js";
import { action } from "../ui/regions.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { lackOfScans, openDataset } from "../views/dataset.js";
import { askToRegroup } from "../views/regrouping.js";
import { restore } from "../views/sample.js";
import { editSample } from "../views/sample-editor.js";

const MOST_PROPERTIES = 6;

export default async function samples() {
  const dataset = await openDataset();
  if (!dataset.waiting && lackOfScans(dataset)) return lackOfScans(dataset);
  const { route, property } = dataset;
  const filters = {
    "All scanned": {},
    ...(property && {
      Labeled: { property: property.name, labeled: true },
      Unlabeled: { property: property.name, labeled: false },
    }),
    Excluded: { excluded: true },
    "Waiting for a scan": { waiting: true },
  };
  const shown = choice("Show", Object.keys(filters), { value: dataset.samples ? "All scanned" : "Waiting for a scan" });
  const search = text("Find an id", { type: "search" });
  const changed = async () => void (await Promise.all([rows.refresh(), openDataset()]));

  async function regroup() {
    const found = search.read() && (await get(`${route}/samples`, { search: search.read(), ...EVERYTHING }));
    askToRegroup(route, found?.items.map((sample) => sample.sample_id), changed);
  }
  const properties = [...new Set([property, ...dataset.properties])].filter(Boolean).slice(0, MOST_PROPERTIES);
  const columns = [
    column("Sample", ({ sample_id: id }) => button(id, () => editSample(dataset, id, changed), { class: "link" })),
    numberColumn("Scans", (sample) => sample.scan_count),
    ...properties.map(({ name, label, unit }) =>
      numberColumn(withUnit(label, unit), (sample) => exact(sample.references[name])),
    ),
    column("Metadata", (sample) => setting(sample.metadata)),
    column("Exclusion", ({ excluded }) => excluded && [badge("excluded"), h("small", excluded)]),
    column(
      "Action",
      ({ excluded, sample_id: id }) => excluded && action("Restore", () => restore(route, [id]).then(changed)),
    ),
  ];
  const load = (window) => get(`${route}/samples`, { ...filters[shown.read()], search: search.read(), ...window });
  const rows = pagedTable(columns, load, { whenEmpty: empty("No such samples", "Show others, or clear the search.") });
  shown.addEventListener("change", rows.restart);
  search.addEventListener("input", rows.restart);
  const tools = [search, shown, action("Regroup replicates…", regroup), csvDownload("Download the data set", `${route}/export`)];
  const help = "Open one to see its scans and history, or to correct it. A search also narrows what is regrouped.";
  return card({ title: "Samples", help, tools }, rows);
}
