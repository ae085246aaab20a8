import { EVERYTHING, get, post } from "../api.js";
import { vocabulary } from "../context.js";
import { counted } from "../format.js";
import { card, disclosure, h, notice } from "../ui/dom.js";
import { check, checks, choice, dependent, described } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { FEWEST_LABELS, lackOfLabels, openDataset } from "../views/dataset.js";
import { jobsTable, startJob } from "../views/jobs.js";
import { METHODS, modelName, nameField } from "../views/names.js";
import { recipeEditor } from "../views/recipe.js";
import { validationEditor } from "../views/validation.js";

function parametersOf(method) {
  const { help, fields } = vocabulary.methods[method];
  const controls = described(fields, { unset: "tuned" });
  return Object.assign(h(".stack", h("p.quiet", help), controls), { read: controls.read });
}

async function adoptionOffer({ route }) {
  const { sample_ids: ids } = await get(`${route}/adoptions`);
  const adopt = async () => void (await post(`${route}/adoptions`, {}).then(() => location.reload()));
  const text = `${counted(ids.length, "predicted sample")} got a lab result, and cannot be learned from until the scans join this data set.`;
  return ids.length > 0 && notice(h(".stack", h("p", text), action("Add their scans", adopt)));
}

/** What to train: the chosen property as a model, or several as a panel. Its `read` gives null if the user backs out. */
async function targetOf(dataset) {
  const { items: models } = await get("/v1/models", EVERYTHING);
  const ownerOf = (name) => models.find((model) => model.name === name)?.versions.at(-1).dataset ?? dataset.name;
  const { name: property } = dataset.property;
  const model = modelName(property);
  if (ownerOf(model.read()) !== dataset.name) model.control.value = `${dataset.name}-${model.read()}`.slice(0, 100);
  const panel = nameField("Panel name", { value: dataset.name, help: "Its models are trained, promoted and applied together." });
  const trainable = dataset.properties.filter(({ labeled }) => labeled >= FEWEST_LABELS);
  const properties = checks("Properties", trainable.map(({ name, label }) => [name, label]), [property]);
  const several = () => properties.read().length > 1;
  const only = () => properties.read()[0] ?? property;
  const naming = h(".fields", model);
  properties.addEventListener("change", () => {
    if (!several()) model.control.value = modelName(only()).read();
    naming.replaceChildren(several() ? panel : model);
  });
  function read() {
    if (several()) return { property: null, properties: properties.read(), panel: panel.read() };
    const owner = ownerOf(model.read());
    const isMeant = owner === dataset.name || confirm(`${model.read()} was trained on ${owner}. Add a version from ${dataset.name}?`);
    return isMeant ? { property: only(), model: model.read() } : null;
  }
  return Object.assign(h(".stack", trainable.length > 1 && properties, naming), { read });
}

export default async function train() {
  const dataset = await openDataset();
  const adoption = await adoptionOffer(dataset);
  if (lackOfLabels(dataset)) return [adoption, lackOfLabels(dataset)];
  const target = await targetOf(dataset);
  const method = choice("Method", METHODS);
  const parameters = dependent(method, parametersOf);
  const recipe = recipeEditor({ dataset, unset: "Let the method choose" });
  const validation = validationEditor();
  const screen = check("Leave out labeled samples that ROBPCA finds to be outliers");
  const strays = check("Keep scans that look like another material");
  const start = (what) =>
    startJob("train", dataset, {
      ...what,
      method: method.read(),
      parameters: parameters.read(),
      recipe: recipe.read(),
      validation: validation.read(),
      leave_out_outliers: screen.read(),
      keep_strays: strays.read(),
    });
  function act() {
    const what = target.read();
    return what && start(what);
  }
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
    adoption,
    card(
      { title: `Train a calibration for ${dataset.property.label}`, help },
      form({ submit: "Train", act }, target, options),
    ),
    card(
      { title: "Earlier training" },
      jobsTable(earlier, h("p.quiet", "Nothing has been trained on this data set yet.")),
    ),
  ];
}
