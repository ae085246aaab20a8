// The nitrogen study's comparison of methods and recipes.

import { bandList } from "../bands.js";
import { amount, figure, fixed, methodName, percent, recipeName, withUnit } from "../format.js";
import { chart, COLOURS } from "../ui/charts.js";
import { card, caution, h } from "../ui/dom.js";
import { column, numberColumn } from "../ui/tables.js";
import { rowsCard, trainColumn } from "./study-rows.js";

const PATTERNS = ["", "/", ".", "x", "-"];

export function comparison(job, unit) {
  const { rows, baseline, notes } = job.result;
  const byRecipe = [...Map.groupBy(rows, (row) => recipeName(row.recipe))];
  const bars = (score, scoreUnit) =>
    byRecipe.map(([recipe, ofRecipe], index) => ({
      type: "bar",
      name: recipe,
      x: ofRecipe.map((row) => methodName(row.method)),
      y: ofRecipe.map((row) => row[score]),
      hover: ofRecipe.map((row) => `${recipe}\n${amount(row[score], scoreUnit)}`),
      marker: {
        color: COLOURS[index % COLOURS.length],
        pattern: { shape: PATTERNS[index % PATTERNS.length], fillmode: "overlay" },
      },
    }));
  const plot = (traces, title) =>
    chart(traces, { x: { title: "Method" }, y: { title }, bargap: 0.35, showlegend: true });
  const onNew = job.result.grouping ? ` on a new ${job.result.grouping.by}` : "";
  const help = `${rows[0].metrics.validation ? "Held out" : "Cross-validated"}${onNew}, all on the same samples.`;
  const columns = [
    column("Method", (row) => [
      methodName(row.method),
      row.wavelengths && h("small", bandList(job.result, row.wavelengths)),
    ]),
    column("Recipe", (row) => recipeName(row.recipe)),
    numberColumn(withUnit("RMSE", unit), (row) => figure(row.rmse)),
    job.result.grouping &&
      numberColumn(`In a known ${job.result.grouping.by}`, (row) => figure(row.metrics.within_groups?.rmse)),
    numberColumn("T", (row) => fixed(row.t, 2)),
    numberColumn("Better RMSE by", (row) => percent(row.rmse_improvement)),
    numberColumn("Better T by", (row) => percent(row.t_improvement)),
    trainColumn(job),
  ];
  return [
    h(
      ".columns",
      card({ title: "Error", help: `${help} Lower is better.` }, plot(bars("rmse", unit), withUnit("RMSE", unit))),
      card({ title: "Explained variation", help: `${help} Higher is better.` }, plot(bars("t"), "T (1 − SSE/SST)")),
    ),
    caution(...notes),
    rowsCard(job, columns, {
      help: `Improvements are over ${methodName(baseline)} with the same recipe. The lowest cross-validated error is shaded.`,
    }),
  ];
}
