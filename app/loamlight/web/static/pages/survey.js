import { get } from "../api.js";
import { counted } from "../format.js";
import { card, disclosure, h } from "../ui/dom.js";
import { check, choice, dependent, group, number, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { lenderChoice, lendersTo } from "../views/borrowing.js";
import { lackOfLabels, openDataset } from "../views/dataset.js";
import { jobsTable, startJob } from "../views/jobs.js";

const QUANTITIES = [
  ["mean", "The mean"],
  ["stock", "The stock, in t/ha"],
];
const LEVELS = ["0.8", "0.9", "0.95", "0.99"].map((level) => [level, `${Math.round(100 * level)}%`]);

const sought = (label, options) => text(label, { placeholder: "found by its header", ...options });
const stated = (label, example) => text(label, { placeholder: `such as ${example}` });

function stockFields() {
  const depth = group({ depth_cm: number("To a depth of (cm)", { value: 30, min: 0, required: true }) });
  const stoneless = check("There are no coarse fragments, or the bulk density allows for them");
  const columns = group({
    core: sought("Core"),
    depth: sought("Depths, such as 0-30"),
    top: sought("Or each layer's top"),
    bottom: sought("And its bottom"),
    bulk_density: sought("Bulk density"),
    coarse_fragments: sought("Coarse fragments, by volume"),
  });
  const units = group({
    depth_unit: stated("Unit of depths", "cm"),
    bulk_density_unit: stated("Unit of bulk density", "g/cm3"),
    coarse_fragments_unit: stated("Unit of coarse fragments", "%"),
  });
  const read = () => ({
    ...depth.read(),
    ...columns.read(),
    ...units.read(),
    ...(stoneless.read() && { coarse_fragments: false }),
  });
  const folded = disclosure("Name the columns, or units that the table does not state", columns, units);
  return Object.assign(h(".stack", depth, stoneless, folded), { read });
}

/** Reads as a job's `where`. */
function filterFields() {
  const column = text("Only samples whose column", { placeholder: "such as depth" });
  const value = text("Has the value");
  const range = group({ min: number("Or lies from"), max: number("Up to") });
  const read = () => (column.read() ? { [column.read()]: value.read() ?? range.read() } : {});
  return Object.assign(h(".fields", column, value, [...range.children]), { read });
}

export default async function survey() {
  const dataset = await openDataset();
  if (lackOfLabels(dataset)) return lackOfLabels(dataset);
  const quantity = choice("Estimate", QUANTITIES);
  const by = text("For each", { placeholder: "such as field or year", help: "A metadata column. Two groups are compared." });
  const stock = dependent(quantity, (name) =>
    name === "stock" ? stockFields() : Object.assign(h("div"), { read: () => undefined }),
  );
  const [first, second] = [text("Difference from the group"), text("To the group")];
  const unit = sought("Sampling unit", { help: "The column of cores, points or sites" });
  const level = choice("Intervals", LEVELS, { value: "0.9" });
  const independent = check("Every sample was taken independently");
  const where = filterFields();
  const borrow = lenderChoice(await lendersTo(dataset), [dataset.property.name]);
  const act = () =>
    startJob("survey", dataset, {
      by: by.read(),
      stock: stock.read(),
      differences: first.read() || second.read() ? [[first.read(), second.read()].filter(Boolean)] : undefined,
      sampling_unit: independent.read() ? false : unit.read(),
      level: Number(level.read()),
      where: where.read(),
      borrow: borrow.read(),
    });
  const options = disclosure("Options", h(".fields", first, second, unit, level), independent, where, borrow);
  const help = `From every scan and ${counted(dataset.property.labeled, "analysed sample")}, with intervals that include the model's error.`;
  const earlier = (window) => get("/v1/jobs", { kind: "survey", dataset: dataset.name, ...window });
  return [
    card(
      { title: `From samples to an area: ${dataset.property.name}`, help },
      form({ submit: "Run the survey", act }, h(".fields", quantity, by), stock, options),
    ),
    card({ title: "Earlier surveys" }, jobsTable(earlier, h("p.quiet", "No survey has been run on this data set yet."))),
  ];
}
