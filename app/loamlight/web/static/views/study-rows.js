// The table under each study's plots.

import { address, post } from "../api.js";
import { counted } from "../format.js";
import { button, card, dialog, csvDownload, h } from "../ui/dom.js";
import { form } from "../ui/regions.js";
import { column, table } from "../ui/tables.js";
import { jobRoute, openJob } from "./jobs.js";
import { modelName } from "./names.js";

function askToTrain(job, row) {
  const model = modelName(job.request.property);
  const act = () =>
    post(`${jobRoute(job)}/rows/${job.result.rows.indexOf(row)}/train`, { model: model.read() }).then(openJob);
  const { labeled } = job.result;
  const advice = labeled
    ? `It is trained with this row's method and recipe on the study's ${counted(labeled.length, "sample")} and split. Corrections to those samples count; samples analysed since do not.`
    : "This study did not record its samples, so this row's method and recipe are trained on the data set as it is now.";
  dialog("Train this row as a model", h("p.quiet", advice), form({ submit: "Train", act }, model));
}

export const trainColumn = (job) => column("Model", (row) => button("Train…", () => askToTrain(job, row)));

export function rowsCard(job, columns, { help, rows = job.result.rows } = {}) {
  const tools = csvDownload("Download CSV", address(jobRoute(job), { format: "csv" }));
  const isMarked = (row) => row === job.result.rows[job.result.best_row];
  return card({ title: "Results", help, tools }, table(columns, rows, { isMarked }));
}
