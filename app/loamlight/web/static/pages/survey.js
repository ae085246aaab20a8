import { counted } from "../format.js";
import { card, disclosure, h } from "../ui/dom.js";
import { check, choice, dependent, group, lines, number, numeric, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { lenderChoice, lendersTo } from "../views/borrowing.js";
import { lackOfLabels, lackOfScans, openDataset } from "../views/dataset.js";
import { earlierJobs, startJob } from "../views/jobs.js";

const QUANTITIES = [
  ["mean", "The mean"],
  ["stock", "The stock, in t/ha"],
];
const DENSITIES = [
  ["", "As its header says"],
  ["fine_earth", "The fine earth"],
  ["whole_soil", "The whole soil, with its stones"],
  ["fine_earth_per_core_volume", "The fine earth, over the whole core's volume"],
];
const SHARES = [
  ["", "As their header says"],
  ["volume", "Volume"],
  ["mass", "Mass"],
];
const COMPARISONS = [
  ["", "Equivalent mass, if soils are compared"],
  ["equivalent_mass", "Equivalent soil mass"],
  ["fixed_depth", "A fixed depth"],
];
const LEVELS = ["0.8", "0.9", "0.95", "0.99"].map((level) => [level, `${Math.round(100 * level)}%`]);

const sought = (label, options) => text(label, { placeholder: "found by its header", ...options });
const stated = (label, example) => text(label, { placeholder: `such as ${example}` });

/** Reads as a table by stratum, or as one number for all. */
function byStratum(label, help) {
  const element = lines(label, { help });
  const typed = element.read;
  const entries = () => (typed() ?? []).map((line) => line.match(/^(?:(.*\S)\s*[:=\t]\s*)?(.*)$/).slice(1));
  const isNumber = (text) => Number.isFinite(numeric(text));
  const isSound = () => entries().every(([name, cell], _, all) => isNumber(cell) && (name || all.length === 1));
  const isUnique = () => new Set(entries().map(([name]) => name)).size === entries().length;
  element.control.rows = 3;
  element.control.addEventListener("input", () =>
    element.control.setCustomValidity(isSound() && isUnique() ? "" : "Write each stratum once, on a line such as North: 120."),
  );
  element.read = () => {
    const table = entries().map(([name, cell]) => [name, numeric(cell)]);
    return table[0]?.[0] ? Object.fromEntries(table) : table[0]?.[1];
  };
  return element;
}

function strataFields() {
  const named = group({
    column: sought("Column of strata"),
    areas: byStratum("Areas", "A line for each stratum, such as North: 120, or one number for the whole."),
  });
  const areaColumn = sought("Column of areas");
  const unit = group({ area_unit: stated("Unit of areas", "ha") });
  const unweighted = check("Weigh every sample the same, whatever the columns say");
  areaColumn.control.addEventListener("input", judge);
  named.addEventListener("input", judge);
  function judge() {
    areaColumn.control.setCustomValidity(areaColumn.read() && named.read().areas ? "Give the areas or their column, not both." : "");
  }
  function read() {
    const given = { ...named.read(), ...unit.read(), ...(areaColumn.read() && { areas: areaColumn.read() }) };
    return unweighted.read() ? false : Object.keys(given).length > 0 ? given : undefined;
  }
  const help = h("p.quiet", "Columns such as Stratum and Area (ha) are used unasked. Areas weight the mean, and give a stock's totals.");
  return Object.assign(disclosure("Strata and areas", help, named, h(".fields", areaColumn, [...unit.children]), unweighted), { read });
}

function stockFields() {
  const depth = group({
    depth_cm: number("To a depth of (cm)", { value: 30, min: 0, required: true }),
    bulk_density_kind: choice("Bulk density is of", DENSITIES),
    coarse_fragments_kind: choice("Coarse fragments are by", SHARES),
  });
  const mass = group({
    comparison: choice("Count each core down to", COMPARISONS),
    reference_mass: byStratum("Reference mass (t/ha)", "One number, or a line for each stratum. Left empty, a mass that every core reaches."),
    is_carbon: choice("The property is carbon", [["", "As its name says"], ["true", "Yes"], ["false", "No"]]),
  });
  const stoneless = check("There are no coarse fragments, or the bulk density allows for them");
  const columns = group({
    core: sought("Core"),
    depth: sought("Depths, such as 0-30"),
    top: sought("Or each layer's top"),
    bottom: sought("And its bottom"),
    bulk_density: sought("Bulk density"),
    coarse_fragments: sought("Coarse fragments"),
  });
  const units = group({
    depth_unit: stated("Unit of depths", "cm"),
    bulk_density_unit: stated("Unit of bulk density", "g/cm3"),
    coarse_fragments_unit: stated("Unit of coarse fragments", "%"),
  });
  const read = () => ({
    ...depth.read(),
    ...mass.read(),
    ...columns.read(),
    ...units.read(),
    ...(stoneless.read() && { coarse_fragments: false }),
  });
  const folded = disclosure("Name the columns, or units that the table does not state", columns, units);
  return Object.assign(h(".stack", depth, stoneless, folded, disclosure("Equivalent soil mass and carbon", mass)), { read });
}

/** Reads as a job's `where`. */
function filterFields() {
  const column = text("Only samples whose column", { placeholder: "such as depth" });
  const value = text("Has the value");
  const range = group({ min: number("Or lies from"), max: number("Up to") });
  const read = () => (column.read() ? { [column.read()]: value.read() ?? range.read() } : {});
  // Half a filter must not pass for none, nor two for one.
  function judge() {
    const conditions = [value.read(), Object.keys(range.read()).length].filter(Boolean).length;
    column.control.setCustomValidity(conditions && !column.read() ? "Name the column that this filter is for." : "");
    value.control.setCustomValidity(column.read() && conditions !== 1 ? "Give either a value or a range." : "");
  }
  for (const part of [column, value, ...range.children]) part.addEventListener("input", judge);
  return Object.assign(h(".fields", column, value, [...range.children]), { read });
}

export default async function survey() {
  const dataset = await openDataset();
  const lack = dataset.client ? lackOfScans(dataset) : lackOfLabels(dataset);
  if (lack) return lack;
  const quantity = choice("Estimate", QUANTITIES);
  const by = text("For each", { name: "by", placeholder: "such as field or year", help: "Campaigns, or two groups, are compared." });
  const andBy = text("And each", { placeholder: "a second column" });
  const strata = strataFields();
  const others = group({
    campaign: sought("Column of campaigns"),
    change_to_detect: number("Change to detect", { min: 0, help: "In the result's unit. The survey says what that takes." }),
  });
  const stock = dependent(quantity, (name) =>
    name === "stock" ? stockFields() : Object.assign(h("div"), { read: () => undefined }),
  );
  const [first, second] = [text("Difference from the group"), text("To the group")];
  const unit = sought("Sampling unit", { help: "The column of cores, points or sites" });
  const level = choice("Intervals", LEVELS, { value: "0.9" });
  const independent = check("Every sample was taken independently");
  const oneCampaign = check("All samples are of one campaign, whatever their year");
  const where = filterFields();
  const borrow = dataset.client ? undefined : lenderChoice(await lendersTo(dataset), [dataset.property.name]);
  const act = () =>
    startJob("survey", dataset, {
      by: by.read() && andBy.read() ? [by.read(), andBy.read()] : (by.read() ?? andBy.read()),
      strata: strata.read(),
      ...others.read(),
      ...(oneCampaign.read() && { campaign: false }),
      stock: stock.read(),
      differences: first.read() || second.read() ? [[first.read(), second.read()].filter(Boolean)] : undefined,
      sampling_unit: independent.read() ? false : unit.read(),
      level: Number(level.read()),
      where: where.read(),
      borrow: borrow?.read(),
    });
  const options = disclosure("Options", h(".fields", first, second, unit, level), independent, others, oneCampaign, where, borrow);
  const help = `From ${dataset.client ? "the order's results" : "every scan"} and ${counted(dataset.property.labeled, "analysed sample")}, with intervals that include the model's error.`;
  return [
    card(
      { title: `From samples to an area: ${dataset.property.name}`, help },
      form({ submit: "Run the survey", act }, h(".fields", quantity, by, andBy), stock, strata, options),
    ),
    earlierJobs("Earlier surveys", "survey", dataset, "No survey has been run on this data set yet."),
  ];
}
