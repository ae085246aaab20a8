import { EVERYTHING, get, post, Refusal } from "../api.js";
import { vocabulary } from "../context.js";
import { counted } from "../format.js";
import { card, disclosure, h, linkButton, notice } from "../ui/dom.js";
import { check, checks, choice, dependent, described } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { borrowedBy, lenderChoice, lendersTo } from "../views/borrowing.js";
import { FEWEST_LABELS, lackOfLabels, openDataset } from "../views/dataset.js";
import { earlierJobs, startJob } from "../views/jobs.js";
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

/** The properties that can be trained, as [name, label]: those with enough values here, or in a data set that can lend. */
function trainable(dataset, lenders) {
  const analysed = dataset.properties.filter(({ labeled }) => labeled >= FEWEST_LABELS);
  const lent = lenders.length > 0 ? [...lenders.flatMap(({ properties }) => properties), ...dataset.properties] : [];
  const offered = analysed.includes(dataset.property) ? analysed : [...lent, ...analysed];
  return [...new Map(offered.map(({ name, label }) => [name, label]))];
}

/** What to train: the chosen property as a model, or several as a panel. Its `read` gives null if the user backs out. */
async function targetOf(dataset, lenders) {
  const [{ items: models }, { items: panels }] = await Promise.all([get("/v1/models", EVERYTHING), get("/v1/panels", EVERYTHING)]);
  const latestOf = (name) => models.find((model) => model.name === name)?.versions.at(-1);
  const options = trainable(dataset, lenders);
  const property = dataset.property?.name ?? options[0][0];
  const model = modelName(dataset.name, property, models);
  const panel = nameField("Panel name", { name: "panel", value: dataset.name, help: "Its models are trained, promoted and applied together." });
  const properties = checks("Properties", options, [property], "properties");
  const several = () => properties.read().length > 1;
  const only = () => properties.read()[0] ?? property;
  const naming = h(".fields", model);
  /** The archives that the named model's or panel's latest version borrowed from. */
  function borrowedBefore() {
    const former = several() ? panels.find(({ name }) => name === panel.read())?.versions.at(-1).members : [latestOf(model.read())];
    return borrowedBy(former ?? []);
  }
  let borrow = lenderChoice(lenders, [property], borrowedBefore());
  function offerArchives() {
    borrow.replaceWith(borrow = lenderChoice(lenders, several() ? properties.read() : [only()], borrowedBefore(), borrow.added()));
  }
  naming.addEventListener("input", offerArchives);
  properties.addEventListener("change", () => {
    if (!several()) model.offer(only());
    naming.replaceChildren(several() ? panel : model);
    offerArchives();
  });
  function read() {
    if (!properties.read().length && properties.isConnected) throw new Refusal(["Tick at least one."], [{ values: { field: "properties" } }]);
    if (several()) return { property: null, properties: properties.read(), panel: panel.read(), borrow: borrow.read() };
    return model.confirmed() ? { property: only(), model: model.read(), borrow: borrow.read() } : null;
  }
  return Object.assign(h(".stack", (options.length > 1 || !dataset.property) && properties, naming, borrow), { read });
}

export default async function train() {
  const dataset = await openDataset();
  const [adoption, lenders] = await Promise.all([adoptionOffer(dataset), lendersTo(dataset)]);
  const lack = lackOfLabels(dataset);
  if (lack && lenders.length === 0) return [adoption, lack];
  const target = await targetOf(dataset, lenders);
  const method = choice("Method", METHODS, { name: "method" });
  const parameters = dependent(method, parametersOf);
  const recipe = recipeEditor({ dataset, unset: "Let the method choose" });
  const validation = validationEditor();
  const screen = check("Leave out labeled samples that ROBPCA finds to be outliers");
  const keepForeign = check("Keep scans that look like another material");
  const start = (what) =>
    startJob("train", dataset, {
      ...what,
      method: method.read(),
      parameters: parameters.read(),
      recipe: recipe.read(),
      validation: validation.read(),
      leave_out_outliers: screen.read(),
      keep_strays: keepForeign.read(),
    });
  function act() {
    const what = target.read();
    return what && start(what);
  }
  const analysed = counted(dataset.property?.labeled ?? 0, "analysed sample");
  const help = lack
    ? `With ${analysed}, a calibration must borrow from another data set. Its results are for review until there are ${FEWEST_LABELS}.`
    : `From ${analysed}, less any that are excluded. The automatic method needs no settings.`;
  const options = disclosure(
    "Choose the method, recipe and validation",
    h(".fields", method),
    parameters,
    recipe,
    validation,
    screen,
    keepForeign,
  );
  const tools = lack && linkButton("Choose samples to analyse", "suggest");
  return [
    adoption,
    card(
      { title: dataset.property ? `Train a calibration for ${dataset.property.label}` : "Train a calibration", help, tools },
      form({ submit: "Train", act }, target, options),
    ),
    earlierJobs("Earlier training", "train", dataset, "Nothing has been trained on this data set yet."),
  ];
}
