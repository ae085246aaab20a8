// What an order's analyses showed, and those that are in doubt.

import { post } from "../api.js";
import { exact, fixed, NONE, phrase, whole } from "../format.js";
import { button, card, dialog, h } from "../ui/dom.js";
import { number } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { titleOf } from "./order.js";
import { sampleButton } from "./order-sample.js";

const VERDICTS = {
  unconfirmed: ["plain", "Too few analyses to tell."],
  confirmed: ["good", "The model held for these soils."],
  corrected: ["caution", "The model was off here, so the results were corrected."],
};

const propertyColumn = column("Property", titleOf);

const FINDINGS = [
  propertyColumn,
  numberColumn("Analysed", (found) => whole(found.analysed)),
  column("Verdict", ({ verdict }) => [h(`span.badge.${VERDICTS[verdict][0]}`, phrase(verdict)), h("small", VERDICTS[verdict][1])]),
  numberColumn("Within the model's interval", ({ covered, compared }) => (compared ? `${covered} of ${compared}` : NONE)),
  numberColumn("The model's bias", (found) => fixed(found.bias, found.decimals)),
  numberColumn("RMSE of the model", (found) => fixed(found.rmse_before, found.decimals)),
  numberColumn("RMSE with the analyses", (found) => fixed(found.rmse_after, found.decimals)),
];

export function findingsCard({ properties }) {
  const help = "Each analysis is compared with the estimate that was made without it.";
  return properties.some(({ analysed }) => analysed) && card({ title: "What the analyses showed", help }, table(FINDINGS, properties));
}

export function doubtsCard(order, changed) {
  function correct({ sample_id, property, label, unit, value }) {
    const right = number(`${titleOf({ label, unit })}, in place of ${exact(value)}`, { required: true });
    async function act() {
      await post(`${order.route}/references`, { references: [{ sample_id, property, value: right.read() }], existing: "replace" });
      box.close();
      await changed();
    }
    const box = dialog(`Correct ${sample_id}`, form({ submit: "Save the value", inline: true, act }, right));
  }
  const accept = ({ sample_id, property }) => post(`${order.route}/acceptances`, { sample_id, property }).then(changed);
  const columns = [
    column("Sample", (doubt) => sampleButton(order, doubt.sample_id, changed)),
    propertyColumn,
    numberColumn("Analysis", (doubt) => h("strong", exact(doubt.value))),
    numberColumn("Estimate", (doubt) => fixed(doubt.estimate, doubt.decimals)),
    column("Action", (doubt) => h(".row", button("Correct…", () => correct(doubt)), action("Accept", () => accept(doubt)))),
  ];
  const doubts = order.properties.flatMap((found) => found.doubtful.map((doubt) => ({ ...found, ...doubt })));
  const help = "Check each one's id, unit and decimal mark. Accept a value only if it is right as it stands.";
  return doubts.length > 0 && card({ title: "Doubtful analyses", help }, table(columns, doubts));
}
