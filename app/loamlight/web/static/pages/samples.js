import { get } from "../api.js";
import { exact, setting, withUnit } from "../format.js";
import { badge, button, card, dialog, download, empty, h } from "../ui/dom.js";
import { choice, text } from "../ui/fields.js";
import { action, region } from "../ui/regions.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { lackOfScans, openDataset } from "../views/dataset.js";
import { restore, sampleView } from "../views/sample.js";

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
  const shown = choice(
    "Show",
    Object.keys(filters).map((name) => [name, name]),
  );
  const search = text("Find an id", { type: "search" });
  const changed = async () => void (await Promise.all([rows.refresh(), openDataset()]));

  function inspect(id) {
    const view = region(() => sampleView(route, id, { onChange: () => changed().then(view.refresh) }));
    dialog(id, view);
  }
  const properties = [...new Set([property, ...dataset.properties])].filter(Boolean).slice(0, MOST_PROPERTIES);
  const columns = [
    column("Sample", ({ sample_id: id, scan_count: scans }) =>
      scans ? button(id, () => inspect(id), { class: "link" }) : id,
    ),
    numberColumn("Scans", (sample) => sample.scan_count),
    ...properties.map(({ name, unit }) =>
      numberColumn(withUnit(name, unit), (sample) => exact(sample.references[name])),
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
  const tools = [search, shown, download("Download the data set", `${route}/export`)];
  return card({ title: "Samples", help: "Open one to see its scans, or to exclude it.", tools }, rows);
}
