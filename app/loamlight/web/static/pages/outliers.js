import { get, post } from "../api.js";
import { moment } from "../format.js";
import { card, disclosure, h, nextStep } from "../ui/dom.js";
import { group, number } from "../ui/fields.js";
import { form, region } from "../ui/regions.js";
import { lackOfScans, openDataset } from "../views/dataset.js";
import { followed, jobRoute } from "../views/jobs.js";
import { outlierMap } from "../views/outlier-map.js";
import { recipeEditor } from "../views/recipe.js";

const HELP =
  "Robust principal components (ROBPCA) find spectra that stand apart from the rest. Screening excludes nothing by itself.";

export default async function outliers() {
  const open = () => openDataset({ byProperty: false });
  const dataset = await open();
  if (lackOfScans(dataset)) return lackOfScans(dataset);
  const screening = { kind: "outliers", dataset: dataset.name };

  const latest = region(async () => {
    const [job] = (await get("/v1/jobs", { ...screening, limit: 1 })).items;
    // An earlier data set may have had the same name.
    if (!job || new Date(job.created_at) < new Date(dataset.created_at)) return null;
    return followed(await get(jobRoute(job)), async (finished) => [
      await outlierMap(finished, open),
      h("p.quiet", `Screened on ${moment(finished.finished_at)}. Samples added since are not on the map.`),
      h(".row", nextStep("Choose samples to analyse", "suggest")),
    ]);
  });
  const recipe = recipeEditor({ dataset, unset: "Reflectance without its noisy bands" });
  const settings = group({ components: number("Components", { placeholder: "automatic", min: 1, step: 1 }) });
  const act = () => post("/v1/jobs", { ...screening, recipe: recipe.read(), ...settings.read() }).then(latest.refresh);
  const screen = form({ submit: "Screen for outliers", act }, disclosure("Options", recipe, settings));
  return [card({ title: "Outlier screening", help: HELP }, screen), latest];
}
