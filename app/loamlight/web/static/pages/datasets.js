import { get, leaveFor, post } from "../api.js";
import { moment, NONE, whole } from "../format.js";
import { card, empty, h, heading, link } from "../ui/dom.js";
import { form } from "../ui/regions.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { tabOf } from "../views/dataset.js";
import { nameField } from "../views/names.js";

const STEPS = {
  "Add data": "Drop in a folder of scans and any lab sheet.",
  Explore: "Look at the spectra, and exclude bad scans.",
  "Analyse next": "Get the few samples most worth sending to the lab.",
  Train: "One button makes a calibration and measures its error.",
  Promote: "Compare versions, and choose the one that is served.",
  Predict: "Drop in new scans for values, intervals and flags.",
};

const COLUMNS = [
  column("Name", ({ name, samples }) => link(name, tabOf(name, samples ? "explore" : "upload"))),
  numberColumn("Samples", (dataset) => whole(dataset.samples)),
  column("Range", (dataset) => dataset.wavenumber_range ?? dataset.range ?? NONE),
  column(
    "Reference values",
    ({ properties }) => properties.map(({ label, labeled }) => `${label}: ${whole(labeled)}`).join(", ") || NONE,
  ),
  column("Created", (dataset) => moment(dataset.created_at)),
];

export default function datasets() {
  heading({ summary: "A data set holds one instrument's scans and the lab's results for them." });
  const name = nameField("Name", { name: "name", placeholder: "such as soils-2026" });
  async function act() {
    await post("/v1/datasets", { name: name.read() });
    await leaveFor(tabOf(name.read(), "upload"));
  }
  const whenEmpty = empty("No data sets yet", "Name your first one, and then drop in a folder of scans.");
  const steps = Object.entries(STEPS).map(([title, what]) => h("li", h("h3", title), h("p.quiet", what)));
  return [
    h(
      ".with-aside",
      card(
        {},
        pagedTable(COLUMNS, (window) => get("/v1/datasets", { orders: false, ...window }), { whenEmpty }),
      ),
      card({ title: "New data set" }, form({ submit: "Create and add data", act }, name)),
    ),
    card({ title: "From scans to results" }, h("ol.guide", steps)),
  ];
}
