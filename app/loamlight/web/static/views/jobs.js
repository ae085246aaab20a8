// Starting, following and listing jobs.

import { get, path, post } from "../api.js";
import { methodName, moment, phrase } from "../format.js";
import { badge, card, caution, h, link, problem } from "../ui/dom.js";
import { action, fill } from "../ui/regions.js";
import { column, pagedTable } from "../ui/tables.js";

const POLL_MS = 500;
const LIST_POLL_MS = 2000;

export const KINDS = {
  train: "Training",
  outliers: "Outlier screening",
  order_sweep: "Derivative orders",
  learning_curve: "Learning curves",
  compare: "Comparison of methods",
};

export const jobRoute = (job) => path`/v1/jobs/${job.id}`;
const jobPage = (job) => path`/jobs/${job.id}`;
const isUnfinished = (job) => ["queued", "running"].includes(job.status);

export const openJob = (job) => location.assign(jobPage(job));

export const startJob = (kind, dataset, fields) =>
  post("/v1/jobs", { kind, dataset: dataset.name, property: dataset.property.name, ...fields }).then(openJob);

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
    while (isUnfinished(job)) {
      bar.value = job.progress;
      const state = job.status === "queued" ? "Waiting for a worker" : `${Math.round(100 * job.progress)}% done`;
      status.textContent = `${state}. It carries on if you leave this page.`;
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      if (!element.isConnected) return;
      job = await get(jobRoute(job)).catch(() => job); // a job outlives a restart of the service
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
    request.property,
    methods,
    request.design && phrase(request.design),
    request.model && `model ${request.model}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** It keeps itself up to date while any of its jobs is unfinished. */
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
    const page = await load(window);
    clearTimeout(timer);
    if (page.items.some(isUnfinished)) timer = setTimeout(refreshUnlessInUse, LIST_POLL_MS);
    return page;
  }
  function refreshUnlessInUse() {
    if (jobs.contains(document.activeElement)) timer = setTimeout(refreshUnlessInUse, LIST_POLL_MS);
    else jobs.refresh();
  }
  const jobs = pagedTable(columns, loadAndWatch, { whenEmpty });
  return jobs;
}
