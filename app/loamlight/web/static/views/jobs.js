// Starting, following and listing jobs.

import { get, leaveFor, path, post } from "../api.js";
import { methodName, moment, phrase } from "../format.js";
import { badge, card, caution, h, link, problem } from "../ui/dom.js";
import { action, fill } from "../ui/regions.js";
import { column, pagedTable } from "../ui/tables.js";

const POLL_MS = 500;
const LIST_POLL_MS = 2000;
const UNHEARD =
  "The service does not answer, so the state of this job is unknown. An unfinished job is taken up again once it is back.";

export const KINDS = {
  train: "Training",
  outliers: "Outlier screening",
  order_sweep: "Derivative orders",
  learning_curve: "Learning curves",
  compare: "Comparison of methods",
  survey: "Survey",
};

export const jobRoute = (job) => path`/v1/jobs/${job.id}`;
const jobPage = (job) => path`/jobs/${job.id}`;
const isUnfinished = (job) => ["queued", "running"].includes(job.status);

export const openJob = (job) => leaveFor(jobPage(job));

export const startJob = (kind, dataset, fields) =>
  post("/v1/jobs", { kind, dataset: dataset.name, property: dataset.property?.name, ...fields }).then(openJob);

/** Its progress while it runs, and then what `show` makes of the finished job. */
export function followed(job, show) {
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const status = h("p.quiet", { role: "status" });
  const cancel = action("Cancel", async () => void (await post(`${jobRoute(job)}/cancel`)));
  const element = h(
    ".stack",
    isUnfinished(job) && card({ title: `${KINDS[job.kind]} in progress` }, bar, status, cancel),
  );

  async function follow() {
    let isHeard = true;
    while (isUnfinished(job)) {
      bar.value = job.progress;
      const state = job.status === "queued" ? "Waiting for a worker" : `${Math.round(100 * job.progress)}% done`;
      status.textContent = isHeard ? `${state}. It carries on if you leave this page.` : UNHEARD;
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      if (!element.isConnected) return;
      const news = await get(jobRoute(job)).catch(() => null);
      [job, isHeard] = [news ?? job, news !== null];
    }
    fill(element, () => {
      if (job.status === "succeeded") return show(job);
      return job.error ? problem(job.error) : caution("The job was cancelled, and nothing was saved.");
    });
  }
  follow();
  return element;
}

export function particulars({ request }) {
  const methods = (request.methods ?? [request.method]).filter(Boolean).map(methodName).join(", ");
  const parts = [
    request.property ?? request.properties?.join(", "),
    methods,
    request.stock && `stock to ${request.stock.depth_cm} cm`,
    request.by && `by ${request.by}`,
    request.design && phrase(request.design),
    request.panel && `panel ${request.panel}`,
    request.model && `model ${request.model}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** It keeps itself up to date while any of its jobs is unfinished, or the service does not answer. */
export function jobsTable(load, whenEmpty) {
  let timer;
  const columns = [
    column("Job", (job) => link(KINDS[job.kind], jobPage(job))),
    column("Data set", (job) => job.dataset),
    column("Of", particulars),
    column("Status", (job) => [badge(job.status), job.status === "running" && ` ${Math.round(100 * job.progress)}%`]),
    column("Submitted", (job) => `${moment(job.created_at)} by ${job.created_by}`),
  ];
  async function loadAndWatch(window) {
    let page;
    try {
      return (page = await load(window));
    } finally {
      clearTimeout(timer);
      if (!page || page.items.some(isUnfinished)) timer = setTimeout(() => jobs.refresh(), LIST_POLL_MS);
    }
  }
  const jobs = pagedTable(columns, loadAndWatch, { whenEmpty });
  return jobs;
}

/** A data set's jobs of one kind. */
export function earlierJobs(title, kind, dataset, whenNone) {
  const load = (window) => get("/v1/jobs", { kind, dataset: dataset.name, ...window });
  return card({ title }, jobsTable(load, h("p.quiet", whenNone)));
}
