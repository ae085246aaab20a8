// The salinity study's picture: accuracy against the order of the derivative.

import { figure, methodName, NONE, phrase, rating, withUnit } from "../format.js";
import { chart, series } from "../ui/charts.js";
import { card, caution, h } from "../ui/dom.js";
import { column, numberColumn } from "../ui/tables.js";
import { scoreColumns } from "./scores.js";
import { rowsCard, trainColumn } from "./study-rows.js";

const unseen = (metrics) => metrics.validation ?? metrics.cross_validation;

export function orderSweep(job, unit) {
  const { rows, grouping, notes } = job.result;
  const inOrder = rows.toSorted((first, second) => first.order - second.order);
  const curves = [...Map.groupBy(inOrder, (row) => `${methodName(row.method)}, ${row.quantity}`)];
  const isHeldOut = Boolean(rows[0].metrics.validation);
  const isOutOfBag = rows.some((row) => row.scored_by === "out_of_bag");
  const selectionScore = (row) => row.metrics.cross_validation.rmse;

  function plot(name, title) {
    const traces = curves.map(([label, points], index) => ({
      name: label,
      x: points.map((row) => row.order),
      y: points.map((row) => unseen(row.metrics)[name]),
      ...series(index, points[0].quantity === "absorbance" ? "dot" : "solid"),
    }));
    return chart(traces, { x: { title: "Order of the derivative" }, y: { title } });
  }
  const help = isHeldOut ? "On held-out samples." : `Cross-validated${grouping ? ` on a new ${grouping.by}` : ""}.`;
  const columns = [
    column("Quantity", (row) => phrase(row.quantity)),
    numberColumn("Order", (row) => row.order),
    column("Method", (row) => methodName(row.method)),
    numberColumn("Components", (row) => row.components ?? NONE),
    isHeldOut && numberColumn(withUnit("RMSECV", unit), (row) => figure(selectionScore(row))),
    ...scoreColumns((row) => unseen(row.metrics), unit, isHeldOut ? "V" : "CV"),
    column("Category", (row) => rating(unseen(row.metrics))),
    trainColumn(job),
  ];
  return [
    h(
      ".columns",
      card({ title: "Error against order", help: `${help} Lower is better.` }, plot("rmse", withUnit("RMSE", unit))),
      card({ title: "RPD against order", help: `${help} Higher is better.` }, plot("rpd", "RPD (SD / RMSE)")),
    ),
    caution(...notes),
    rowsCard(job, columns, {
      help: `The lowest cross-validated error comes first.${isOutOfBag ? " A forest's is its out-of-bag error." : ""}`,
      rows: rows.toSorted((first, second) => selectionScore(first) - selectionScore(second)),
    }),
  ];
}
