import { EVERYTHING, get } from "../api.js";
import { card, disclosure, h } from "../ui/dom.js";
import { check, checks, choice, dependent, group, number, numbers, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { pageOf } from "../ui/tables.js";
import { lenderChoice, lendersTo } from "../views/borrowing.js";
import { lackOfLabels, openDataset } from "../views/dataset.js";
import { jobsTable, KINDS, startJob } from "../views/jobs.js";
import { METHODS } from "../views/names.js";
import { presetsFor, recipeEditor, recipeNamed } from "../views/recipe.js";
import { validationEditor } from "../views/validation.js";

const DESIGNS = [
  ["budget", "Would more analyses pay?"],
  ["labeled_share", "Co-training, as the labeled share grows"],
  ["labeled_count", "Co-training, as the labeled pool grows"],
  ["unlabeled_count", "Co-training, as the unlabeled pool grows"],
];

// Each study gives the controls that always show, those folded away, and a way to read its request.

function learningCurve(dataset, lenders) {
  const design = choice("Question", DESIGNS, { name: "design" });
  const fixed = () => number("Size of the pool held constant", { placeholder: "as in the study", min: 1, step: 1 });
  const groups = () => text("Column of groups", { placeholder: "found by measurement" });
  // When the share grows, neither pool is constant.
  const settings = dependent(design, (chosen) =>
    group(chosen === "budget" ? { group_by: groups() } : chosen === "labeled_share" ? {} : { fixed: fixed() }),
  );
  const sizes = group({ counts: numbers("Counts", { placeholder: "automatic" }) });
  const recipe = dependent(design, (chosen) =>
    recipeEditor(chosen === "budget" ? { dataset, unset: "Let the method choose" } : { dataset, value: "soil_carbon" }),
  );
  const borrow = lenderChoice(lenders, [dataset.property.name]);
  design.addEventListener("change", () => (borrow.hidden = design.read() !== "budget"));
  return {
    help: "How does the error fall with the number of analyses, and what would two or four times as many gain, or an archive? The co-training curves are those of the soil carbon study.",
    submit: "Draw learning curves",
    shown: [h(".fields", design), borrow],
    folded: [sizes, settings, recipe],
    read: () => ({
      design: design.read(),
      ...sizes.read(),
      ...settings.read(),
      recipe: recipe.read(),
      borrow: borrow.hidden ? [] : borrow.read(),
    }),
  };
}

function orderSweep(dataset) {
  const methods = checks(
    "Methods",
    METHODS.filter(([name]) => ["plsr", "rf"].includes(name)),
    ["plsr", "rf"],
    "methods",
  );
  const orders = group({
    orders: numbers("Orders", { placeholder: "0, 0.1, … 2" }),
    drop: number("Start-up bands to drop", { placeholder: 0, min: 0, step: 1 }),
  });
  const studyForest = check("Use the study's own forest settings");
  const recipe = recipeEditor({ dataset, label: "Steps that come first", unset: "Leave out noisy bands" });
  const validation = validationEditor();
  return {
    help: "The salinity study. Which order of fractional derivative, of reflectance or absorbance, predicts best?",
    submit: "Sweep the orders",
    shown: methods,
    folded: [orders, studyForest, recipe, validation],
    read: () => ({
      methods: methods.read(),
      ...orders.read(),
      parameters: studyForest.read() && methods.read().includes("rf") ? { rf: { settings: "salinity_study" } } : {},
      recipe: recipe.read(),
      validation: validation.read(),
    }),
  };
}

function compare(dataset) {
  const methods = checks("Methods", METHODS, ["plsr", "lssvmr", "svr", "slr"], "methods");
  const recipes = checks(
    "Recipes",
    [["own", "Each method's own"], ...presetsFor(dataset)],
    ["own"],
    "recipes",
  );
  const settings = group({
    baseline: choice("Baseline", [["", "The first method"], ...METHODS]),
    repeats: number("Repeats", { placeholder: 1, min: 1, step: 1, help: "Each deals the folds anew." }),
  });
  const further = recipeEditor({ dataset, label: "One more recipe", unset: "None" });
  const validation = validationEditor();
  return {
    help: "Which method and recipe do best on the same folds, and can they be told apart? It follows the canopy nitrogen study.",
    submit: "Compare the methods",
    shown: [methods, recipes],
    folded: [settings, further, validation],
    read: () => ({
      methods: methods.read(),
      recipes: [...recipes.read().map((name) => (name === "own" ? null : recipeNamed(name))), further.read()].filter(
        (recipe) => recipe !== undefined,
      ),
      ...settings.read(),
      validation: validation.read(),
    }),
  };
}

const STUDIES = { learning_curve: learningCurve, order_sweep: orderSweep, compare };

export default async function studies() {
  const dataset = await openDataset();
  if (lackOfLabels(dataset)) return lackOfLabels(dataset);
  const lenders = await lendersTo(dataset);
  const forms = Object.entries(STUDIES).map(([kind, study]) => {
    const { help, submit, shown, folded, read } = study(dataset, lenders);
    const keepForeign = check("Keep scans that look like another material");
    const act = () => startJob(kind, dataset, { ...read(), keep_strays: keepForeign.read() });
    return card({ title: KINDS[kind], help }, form({ submit, act }, shown, disclosure("Options", folded, keepForeign)));
  });
  async function earlier(window) {
    const { items } = await get("/v1/jobs", { dataset: dataset.name, ...EVERYTHING });
    return pageOf(
      items.filter((job) => job.kind in STUDIES),
      window,
    );
  }
  return [
    h(".columns", forms),
    card({ title: "Earlier studies" }, jobsTable(earlier, h("p.quiet", "No study has been run on this data set yet."))),
  ];
}
