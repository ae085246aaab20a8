// The table under each study's plots.

import { address, EVERYTHING, get, post } from "../api.js";
import { counted } from "../format.js";
import { button, card, dialog, csvDownload, h } from "../ui/dom.js";
import { form, region } from "../ui/regions.js";
import { column, table } from "../ui/tables.js";
import { jobRoute, openJob } from "./jobs.js";
import { modelName } from "./names.js";

async function trainingForm(job, row) {
  const { items: models } = await get("/v1/models", EVERYTHING);
  const model = modelName(job.dataset, job.request.property, models);
  const route = `${jobRoute(job)}/rows/${job.result.rows.indexOf(row)}/train`;
  return form({ submit: "Train", act: () => model.confirmed() && post(route, { model: model.read() }).then(openJob) }, model);
}

function askToTrain(job, row) {
  const { labeled } = job.result;
  const advice = labeled
    ? `It is trained with this row's method and recipe on the study's ${counted(labeled.length, "sample")} and split. Corrections to those samples count; samples analysed since do not.`
    : "This study did not record its samples, so this row's method and recipe are trained on the data set as it is now.";
  dialog("Train this row as a model", h("p.quiet", advice), region(() => trainingForm(job, row)));
}

export const trainColumn = (job) => column("Model", (row) => button("Train…", () => askToTrain(job, row)));

export function rowsCard(job, columns, { help, more, rows = job.result.rows } = {}) {
  const tools = [csvDownload("Download CSV", address(jobRoute(job), { format: "csv" })), more];
  const isMarked = (row) => row === job.result.rows[job.result.best_row];
  return card({ title: "Results", help, tools }, table(columns, rows, { isMarked }));
}
