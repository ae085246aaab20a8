import { get, post } from "../api.js";
import { moment } from "../format.js";
import { card, disclosure, h, nextStep, put } from "../ui/dom.js";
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

  // A map stays in place while the next is made, and that one picks the same sample.
  const [map, choice] = [h(".stack"), {}];
  let shownJob, screenedChange;
  async function show(job) {
    if (job.id === shownJob) return;
    shownJob = job.id;
    put(
      map,
      await outlierMap(await get(jobRoute(job)), { onChange: latest.refresh, choice }),
      h("p.quiet", `Screened on ${moment(job.finished_at)}.`),
      h(".row", nextStep("Choose samples to analyse", "suggest")),
    );
  }
  const latest = region(async () => {
    const [{ changed_at: change }, { items }] = await Promise.all([open(), get("/v1/jobs", { ...screening, limit: 1 })]);
    let [job] = items;
    // An earlier data set may have had the same name.
    if (!job || new Date(job.created_at) < new Date(dataset.created_at)) return null;
    if (job.status === "succeeded") {
      await show(job);
      if (change === screenedChange || new Date(change) <= new Date(job.created_at)) return null;
      screenedChange = change;
      job = await post("/v1/jobs", job.request);
    }
    return followed(job, () => void latest.refresh());
  });
  const recipe = recipeEditor({ dataset, unset: "Reflectance without its noisy bands" });
  const settings = group({ components: number("Components", { placeholder: "automatic", min: 1, step: 1 }) });
  const act = () => post("/v1/jobs", { ...screening, recipe: recipe.read(), ...settings.read() }).then(latest.refresh);
  const screen = form({ submit: "Screen for outliers", act }, disclosure("Options", recipe, settings));
  return [card({ title: "Outlier screening", help: HELP }, screen), latest, map];
}
