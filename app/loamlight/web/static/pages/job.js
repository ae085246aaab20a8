import { get } from "../api.js";
import { subject } from "../context.js";
import { moment } from "../format.js";
import { heading, linkButton } from "../ui/dom.js";
import { comparison } from "../views/comparison.js";
import { routeOf, tabOf } from "../views/dataset.js";
import { followed, jobRoute, KINDS, particulars } from "../views/jobs.js";
import { learningCurve } from "../views/learning-curve.js";
import { orderSweep } from "../views/order-sweep.js";
import { outlierMap } from "../views/outlier-map.js";
import { trained } from "../views/trained.js";

// How each kind's result is shown, and the data set's tab that starts it.
const RESULTS = {
  train: [trained, "train"],
  outliers: [(job) => outlierMap(job), "outliers"],
  order_sweep: [orderSweep, "studies"],
  learning_curve: [learningCurve, "studies"],
  compare: [comparison, "studies"],
};

export default async function jobPage() {
  const job = await get(jobRoute({ id: subject.job }));
  const dataset = await get(routeOf(job.dataset)).catch(() => null); // a result outlives its data set
  const unit = dataset?.properties.find(({ name }) => name === job.request.property)?.unit;
  const [show, tab] = RESULTS[job.kind];
  heading({
    title: KINDS[job.kind],
    summary: [job.dataset, particulars(job), moment(job.created_at)].filter(Boolean).join(" · "),
    tools: dataset && linkButton(`Back to ${job.dataset}`, tabOf(job.dataset, tab)),
  });
  return followed(job, (finished) => show(finished, unit));
}
