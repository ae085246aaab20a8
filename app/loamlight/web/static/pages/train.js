import { get } from "../api.js";
import { vocabulary } from "../context.js";
import { counted } from "../format.js";
import { card, disclosure, h } from "../ui/dom.js";
import { check, choice, dependent, described } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { lackOfLabels, openDataset } from "../views/dataset.js";
import { jobsTable, startJob } from "../views/jobs.js";
import { METHODS, modelName } from "../views/names.js";
import { recipeEditor } from "../views/recipe.js";
import { validationEditor } from "../views/validation.js";

function parametersOf(method) {
  const { help, fields } = vocabulary.methods[method];
  const controls = described(fields, { unset: "tuned" });
  return Object.assign(h(".stack", h("p.quiet", help), controls), { read: controls.read });
}

export default async function train() {
  const dataset = await openDataset();
  if (lackOfLabels(dataset)) return lackOfLabels(dataset);
  const model = modelName(dataset.property.name);
  const method = choice("Method", METHODS);
  const parameters = dependent(method, parametersOf);
  const recipe = recipeEditor({ unset: "Let the method choose" });
  const validation = validationEditor();
  const screen = check("Leave out labeled samples that ROBPCA finds to be outliers");
  const strays = check("Keep scans that look like another material");
  const act = () =>
    startJob("train", dataset, {
      model: model.read(),
      method: method.read(),
      parameters: parameters.read(),
      recipe: recipe.read(),
      validation: validation.read(),
      leave_out_outliers: screen.read(),
      keep_strays: strays.read(),
    });
  const help = `From ${counted(dataset.property.labeled, "analysed sample")}, less any that are excluded. The automatic method needs no settings.`;
  const options = disclosure(
    "Choose the method, recipe and validation",
    h(".fields", method),
    parameters,
    recipe,
    validation,
    screen,
    strays,
  );
  const earlier = (window) => get("/v1/jobs", { kind: "train", dataset: dataset.name, ...window });
  return [
    card(
      { title: `Train a calibration for ${dataset.property.name}`, help },
      form({ submit: "Train", act }, h(".fields", model), options),
    ),
    card(
      { title: "Earlier training" },
      jobsTable(earlier, h("p.quiet", "Nothing has been trained on this data set yet.")),
    ),
  ];
}
