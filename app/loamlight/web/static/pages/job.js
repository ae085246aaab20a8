import { address, get, post } from "../api.js";
import { subject } from "../context.js";
import { methodName, moment, phrase, recipeName, setting } from "../format.js";
import { card, disclosure, facts, heading, linkButton } from "../ui/dom.js";
import { action } from "../ui/regions.js";
import { comparison } from "../views/comparison.js";
import { routeOf, tabOf } from "../views/dataset.js";
import { orderTab } from "../views/order.js";
import { followed, jobRoute, KINDS, openJob, particulars } from "../views/jobs.js";
import { learningCurve } from "../views/learning-curve.js";
import { orderSweep } from "../views/order-sweep.js";
import { outlierMap } from "../views/outlier-map.js";
import { survey } from "../views/survey.js";
import { trained } from "../views/trained.js";
import { validationName } from "../views/validation.js";
import { labelOf, optionName } from "../wording.js";

// How each kind's result is shown, and the data set's tab that starts it.
const RESULTS = {
  train: [trained, "train"],
  outliers: [(job) => outlierMap(job), "outliers"],
  order_sweep: [orderSweep, "studies"],
  learning_curve: [learningCurve, "studies"],
  compare: [comparison, "studies"],
  survey: [survey, "survey"],
};

const recipes = (chosen) => chosen.map(recipeName).join("; ");
const methods = (chosen) => [chosen].flat().map(methodName).join(", ");

// The settings that are not plain text or numbers.
const WORDS = {
  recipe: (recipe) => recipes([recipe]),
  recipes,
  method: methods,
  methods,
  baseline: methods,
  design: phrase,
  labeled: (ids) => `The study's ${ids.length}`,
  validation: (asked) =>
    validationName(asked) + (asked.group_by === null ? "" : `, ${asked.group_by ? `each ${asked.group_by}` : "only replicates"} kept together`),
};
const inWords = (name, value) => WORDS[name]?.(value) ?? optionName(setting(value));

function settingsCard({ request }, canRun) {
  const given = Object.entries(request).filter(([name, value]) => name !== "kind" && value !== null);
  const rows = given.map(([name, value]) => [labelOf(name), inWords(name, value)]).filter(([, words]) => words);
  const again = action("Run again with these settings", () => post("/v1/jobs", request).then(openJob));
  return card(
    { title: "Settings", help: "A new run reads the data as it is then.", tools: canRun && again },
    disclosure("Show the settings", facts(...rows)),
  );
}

export default async function jobPage() {
  const job = await get(jobRoute({ id: subject.job }));
  const dataset = await get(routeOf(job.dataset)).catch(() => null); // a result outlives its data set
  const [show, tab] = RESULTS[job.kind];
  const origin = (dataset?.client && tab === "survey" ? orderTab : tabOf)(job.dataset, tab);
  heading({
    title: KINDS[job.kind],
    summary: [job.dataset, particulars(job), moment(job.created_at)].filter(Boolean).join(" · "),
    tools: dataset && linkButton(`Back to ${job.dataset}`, address(origin, { property: job.request.property })),
  });
  return [followed(job, (finished) => show(finished, finished.result.unit)), settingsCard(job, Boolean(dataset))];
}
