// The carbon study's pictures: accuracy, gain and the use of the unlabeled pool, as a pool grows.

import { counted, methodName, NONE, percent, setting, withUnit } from "../format.js";
import { chart, rule, series } from "../ui/charts.js";
import { card, caution, h } from "../ui/dom.js";
import { column, numberColumn } from "../ui/tables.js";
import { budgetCurve } from "./budget.js";
import { scoreColumns } from "./scores.js";
import { rowsCard } from "./study-rows.js";

export function learningCurve(job, unit) {
  if (job.result.design === "budget" || job.request.borrow?.length) return budgetCurve(job, unit);
  const { rows, design, validation, notes } = job.result;
  const pool = design === "unlabeled_count" ? "unlabeled" : "labeled";
  const x = { title: `Number of ${pool} samples` };
  const byMethod = Map.groupBy(rows, (row) => row.method);
  const coTrained = byMethod.get("co_lssvmr");
  const coTrainedStyle = [...byMethod.keys()].indexOf("co_lssvmr");

  const curve = (name, points, value, style) => ({
    name,
    x: points.map((row) => row[pool]),
    y: points.map(value),
    ...series(style, style === coTrainedStyle ? "dash" : "solid"),
  });
  const accuracy = (score) =>
    [...byMethod].map(([method, points], index) =>
      curve(methodName(method), points, (row) => row.metrics.validation[score], index),
    );
  const used = Object.keys(coTrained[0].unlabeled_used).map((regressor, index) =>
    curve(regressor.toUpperCase(), coTrained, (row) => row.unlabeled_used[regressor], byMethod.size + index),
  );
  const plot = (title, help, traces, axis, layout) =>
    card({ title, help }, chart(traces, { x, y: { title: axis }, ...layout }));
  const help = `On the same ${counted(validation.length, "held-out sample")} throughout.`;
  const gain = curve("Co-LSSVMR", coTrained, (row) => row.gain, coTrainedStyle);
  return [
    h(
      ".columns",
      plot("Error", help, accuracy("rmse"), withUnit("RMSEV", unit)),
      plot("Explained variation", help, accuracy("r2"), "R² (no unit)"),
    ),
    h(
      ".columns",
      plot(
        "Gain from co-training",
        "The fall in RMSEV from LSSVMR's. Above 0, the unlabeled pool helped.",
        [gain],
        "Gain (%)",
        { shapes: [rule("y", 0)] },
      ),
      plot("Unlabeled samples used", "By each of Co-LSSVMR's two regressors.", used, "Number of samples"),
    ),
    caution(...notes),
    rowsCard(job, [
      numberColumn("Labeled", (row) => row.labeled),
      numberColumn("Unlabeled", (row) => row.unlabeled),
      column("Method", (row) => methodName(row.method)),
      ...scoreColumns((row) => row.metrics.validation, unit, "V"),
      numberColumn("Gain", (row) => percent(row.gain)),
      column("Unlabeled used", (row) => (row.unlabeled_used ? setting(row.unlabeled_used) : NONE)),
    ]),
  ];
}
