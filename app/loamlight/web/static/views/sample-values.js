// A sample's reference values: changing them, and what they have been.

import { address, post, remove } from "../api.js";
import { exact, moment, withUnit } from "../format.js";
import { badge, h } from "../ui/dom.js";
import { check, choice, number } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";

/** `changed` takes the sample's id and what to tell the user. */
export function valuesSection({ route, properties, property: usual }, sample, changed) {
  if (!properties.length) return null;
  const { sample_id: id, history } = sample;
  const named = new Map(properties.map(({ name, label, unit }) => [name, withUnit(label, unit)]));

  async function withdraw({ property }) {
    await remove(address(`${route}/references`, { sample_id: id, property }));
    await changed(id, `The value of ${property} is withdrawn.`);
  }
  const columns = [
    column("Property", (row) => named.get(row.property) ?? row.property),
    numberColumn("Value", ({ value, results }) => [
      exact(value),
      results.length > 1 && h("small", `mean of ${results.map(exact).join("; ")}`),
    ]),
    column("Entered", (row) => [moment(row.created_at), h("small", `by ${row.created_by}`)]),
    column("State", (row) => (row.replaced_at ? `Until ${moment(row.replaced_at)}` : badge("current"))),
    column("Action", (row) => !row.replaced_at && action("Withdraw", () => withdraw(row))),
  ];

  const property = choice("Property", [...named], { value: usual.name });
  const value = number("New value", { name: "value", required: true, size: 8 });
  const isDuplicate = check("Average it in as a second analysis");
  async function act() {
    // Beside the earlier analyses, one that equals them is not taken for a repeat.
    const earlier = isDuplicate.read() && history.find((row) => row.property === property.read() && !row.replaced_at);
    const results = [...(earlier?.results ?? []), value.read()];
    const { notes } = await post(`${route}/references`, {
      references: results.map((result) => ({ sample_id: id, property: property.read(), value: result })),
      existing: isDuplicate.read() ? "duplicate" : "replace",
    });
    await changed(id, "The value is saved.", notes);
  }
  const currentFirst = history.toReversed().toSorted((first, second) => !!first.replaced_at - !!second.replaced_at);
  return [
    h("h3", "Reference values and their history"),
    table(columns, currentFirst, { limit: 8, whenEmpty: h("p.quiet", "It has had no value.") }),
    form({ submit: "Save the value", style: "plain", act }, h(".row", property, value), isDuplicate),
  ];
}
