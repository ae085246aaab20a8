import { EVERYTHING, get, path } from "../api.js";
import { isAnalyst, vocabulary } from "../context.js";
import { amount, fixed, methodName, moment, phrase, rating, withUnit } from "../format.js";
import { badge, card, h, heading, link } from "../ui/dom.js";
import { column, numberColumn, pagedTable, table } from "../ui/tables.js";
import { importCard } from "../views/model-import.js";
import { noModels } from "../views/no-models.js";
import { errorNotes, standing } from "../views/scores.js";

const served = (model) => model.versions.find((version) => version.served);
const checkName = (name) => vocabulary.scores[name]?.label ?? phrase(name);
const scores = (model) => standing(served(model));

const COLUMNS = [
  column("Model", ({ name }) => link(name, path`/models/${name}`)),
  column("Estimates", (model) => withUnit(model.label, model.unit)),
  column("Served version", (model) => `${model.served_version} of ${model.versions.length}`),
  column("Method", (model) => methodName(served(model).method)),
  numberColumn("RMSE", (model) => [amount(served(model).expected_error, model.unit), errorNotes(served(model), model.unit)]),
  numberColumn("R²", (model) => fixed(scores(model).r2, 2)),
  column("RPD category", (model) => rating(scores(model))),
  column("Checks", ({ failed_checks: failed }) => failed.length > 0 && [badge("failed"), h("small", failed.map(checkName).join(", "))]),
  column("Trained", (model) => moment(served(model).trained_at)),
];

const PANEL_COLUMNS = [
  column("Panel", ({ name }) => link(name, path`/panels/${name}`)),
  column("Estimates", (panel) => served(panel).members.map((member) => member.label ?? member.property).join(", ")),
  column("Served version", (panel) => `${panel.served_version} of ${panel.versions.length}`),
];

export default async function models() {
  heading({ summary: "Each model is a series of versions, of which one is served." });
  const { items: panels } = await get("/v1/panels", EVERYTHING);
  return [
    panels.length > 0 && card({ title: "Panels" }, table(PANEL_COLUMNS, panels)),
    card({}, pagedTable(COLUMNS, (window) => get("/v1/models", window), { whenEmpty: noModels() })),
    isAnalyst && importCard(),
  ];
}
