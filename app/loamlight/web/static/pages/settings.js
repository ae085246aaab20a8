import { address, leaveFor, patch, path, remove } from "../api.js";
import { card, empty, h, nextStep, notice } from "../ui/dom.js";
import { choice, dependent, group, lines, number, numbers, text } from "../ui/fields.js";
import { confirmedAction, form } from "../ui/regions.js";
import { openDataset } from "../views/dataset.js";

const KINDS_OF_CLASSES = [
  ["", "None"],
  ["usda_salinity", "USDA salinity (saturated paste)"],
  ["own", "Your own"],
];

const WORSE = [
  ["", "Higher or lower"],
  ["higher", "Higher"],
  ["lower", "Lower"],
];

function classesEditor({ classes, named_classes: named }) {
  const kind = choice("Classes", KINDS_OF_CLASSES, {
    name: "classes",
    value: named ?? (classes ? "own" : ""),
    help: "Each prediction then carries its class.",
  });
  const classFields = () => ({
    names: lines("Class names", { value: classes?.names, help: "One a line, from the lowest" }),
    limits: numbers("Limits between them", {
      value: classes?.limits.join(", "),
      help: "Such as 1.5, 3. A value at a limit is in the class above.",
    }),
    worse: choice("A wrong class does harm if the truth is", WORSE, { value: classes?.worse ?? "" }),
  });
  const custom = dependent(kind, (chosen) => group(chosen === "own" ? classFields() : {}));
  return Object.assign(h(".stack", h(".fields", kind), custom), {
    read: () => (kind.read() === "own" ? custom.read() : (kind.read() ?? null)),
  });
}

function propertyCard({ route, property }) {
  const details = group({
    label: text("Written as", { value: property.label, help: "The name in its own letter case, such as pH" }),
    keyword: text("LIMS keyword", { value: property.keyword, help: "Exactly as SENAITE spells it" }),
    unit: text("Unit", { value: property.unit, help: "It relabels the values and converts nothing." }),
    method: text("Reference method", { value: property.method, help: "Such as dry combustion" }),
    tolerance: number("Tolerance (±)", { value: property.tolerance, help: "A result with a wider interval is for review." }),
    decimals: number("Decimals in results", { value: property.decimals, placeholder: "automatic", min: 0, step: 1 }),
  });
  const classes = classesEditor(property);
  const cleared = { label: null, keyword: null, unit: null, method: null, tolerance: null, decimals: null };
  const onScreen = () => ({ ...cleared, ...details.read(), classes: classes.read() });
  let [saved, { revision }] = [onScreen(), property];
  async function act() {
    const typed = onScreen();
    const changed = Object.entries(typed).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name]));
    ({ revision } = await patch(route + path`/properties/${property.name}`, { ...Object.fromEntries(changed), revision }));
    saved = typed;
    await openDataset();
    return notice("Saved.");
  }
  const question = `Remove ${property.label} with all its reference values? This cannot be undone.`;
  const drop = () => remove(address(`${route}/properties`, { property: property.name })).then(() => leaveFor(location.pathname));
  return card(
    { title: `The property ${property.label}`, tools: confirmedAction("Remove the property…", question, drop) },
    form({ submit: "Save", act }, details, classes),
  );
}

export default async function settings() {
  const dataset = await openDataset();
  const question = `Remove ${dataset.name} with all its scans and reference values? This cannot be undone.`;
  const drop = () => remove(dataset.route).then(() => leaveFor(dataset.client ? "/" : "/datasets"));
  const advice =
    "A property, such as organic carbon, appears with its first lab result. Its unit and classes are set here.";
  return [
    dataset.property
      ? propertyCard(dataset)
      : card({}, empty("No properties yet", advice, nextStep("Add a lab sheet", "upload"))),
    card({
      title: "Remove this data set",
      help: "Its scans and values are deleted. Models trained on it keep working.",
      tools: confirmedAction("Remove…", question, drop),
    }),
  ];
}
