// A comparison of methods and recipes, and which of its differences are beyond chance.

import { bandList } from "../bands.js";
import { amount, figure, fixed, methodName, NONE, percent, recipeName, withUnit } from "../format.js";
import { chart, COLOURS } from "../ui/charts.js";
import { card, caution, csvDownload, h, notice } from "../ui/dom.js";
import { column, numberColumn } from "../ui/tables.js";
import { jobRoute } from "./jobs.js";
import { rowsCard, trainColumn } from "./study-rows.js";

const PATTERNS = ["", "/", ".", "x", "-"];
const VERDICTS = { better: "Better", worse: "Worse", indistinguishable: "Cannot be told apart" };

const signed = (value) => (value > 0 ? "+" : "") + figure(value);

/** The cell of a paired difference. A row has none from itself. */
function against(paired) {
  if (!paired) return NONE;
  const interval = paired.lower === null ? "too few groups for an interval" : `${signed(paired.lower)} to ${signed(paired.upper)}`;
  return [VERDICTS[paired.verdict], h("small", `${signed(paired.difference)} (${interval})`)];
}

function conclusion({ rows, best_row: best }, hasRecipes) {
  const name = (row) => methodName(row.method) + (hasRecipes ? ` (${recipeName(row.recipe)})` : "");
  const having = (verdict) => rows.filter((row) => row.versus_best?.verdict === verdict).map(name).join(", ");
  const parts = [
    `${name(rows[best])} has the lowest cross-validated error.`,
    having("indistinguishable") && `These samples cannot tell it apart from: ${having("indistinguishable")}.`,
    having("worse") && `Worse beyond chance: ${having("worse")}.`,
    having("better") && `Better on the held-out samples: ${having("better")}.`,
  ];
  return notice(parts.filter(Boolean).join(" "));
}

export function comparison(job, unit) {
  const { rows, baseline, notes, estimates } = job.result; // releases before 0.3.0 kept no estimates or intervals
  const isHeldOut = Boolean(rows[0].metrics.validation);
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
  const repeated = job.request.repeats > 1 ? ` ${job.request.repeats} times` : "";
  const help = `${isHeldOut ? "Held out" : `Cross-validated${repeated}${onNew}`}, all on the same samples.`;
  const columns = [
    column("Method", (row) => [
      methodName(row.method),
      row.wavelengths && h("small", bandList(job.result, row.wavelengths)),
    ]),
    column("Recipe", (row) => recipeName(row.recipe)),
    isHeldOut && numberColumn(withUnit("RMSECV", unit), (row) => figure(row.metrics.cross_validation.rmse)),
    numberColumn(withUnit(isHeldOut ? "Held-out RMSE" : "RMSECV", unit), (row) => figure(row.rmse)),
    job.result.grouping &&
      numberColumn(`In a known ${job.result.grouping.by}`, (row) => figure(row.metrics.within_groups?.rmse)),
    numberColumn("T", (row) => fixed(row.t, 2)),
    numberColumn("Better RMSE by", (row) => percent(row.rmse_improvement)),
    numberColumn("Better T by", (row) => percent(row.t_improvement)),
    estimates && column(`Against ${methodName(baseline)}`, (row) => against(row.versus_baseline)),
    estimates && column("Against the lowest", (row) => against(row.versus_best)),
    trainColumn(job),
  ];
  return [
    estimates && rows.length > 1 && conclusion(job.result, byRecipe.length > 1),
    h(
      ".columns",
      card({ title: "Error", help: `${help} Lower is better.` }, plot(bars("rmse", unit), withUnit("RMSE", unit))),
      card({ title: "Explained variation", help: `${help} Higher is better.` }, plot(bars("t"), "T (1 − SSE/SST)")),
    ),
    caution(...notes),
    rowsCard(job, columns, {
      help: `Improvements are over ${methodName(baseline)} with the same recipe. The lowest cross-validated error is shaded.${estimates ? " A difference in RMSE comes with its paired 95% interval." : ""}`,
      more: estimates && csvDownload("Download the held-out estimates", `${jobRoute(job)}/estimates`),
    }),
  ];
}
