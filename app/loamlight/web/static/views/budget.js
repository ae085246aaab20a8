// What more analyses would gain: the error as the labels grow, alone and with archives, and projected beyond them.

import { amount, counted, figure, percent, whole, withUnit } from "../format.js";
import { BLUE, chart, series } from "../ui/charts.js";
import { card, caution, h, tiles } from "../ui/dom.js";
import { column, numberColumn } from "../ui/tables.js";
import { scoreColumns } from "./scores.js";
import { rowsCard } from "./study-rows.js";

const CURVES = { auto: "Alone", auto_borrowing: "With the archive" };
const ASSUMED =
  "A projection is for more analyses of samples like these, without an archive. Its ranges are 90% intervals, and are wide with few labels.";

const error = (row) => row.metrics.validation.rmse;

/** How few analyses with the archive match the most that were tried without it. */
function saving(rows, most, unit) {
  const match = rows.find((row) => row.method === "auto_borrowing" && error(row) <= error(most));
  const alone = `${whole(most.labeled)} analyses alone give an error of ${amount(error(most), unit)}.`;
  const borrowing = match?.labeled < most.labeled
    ? `With the archive, ${whole(match.labeled)} give ${figure(error(match))}.`
    : "The archive does not reach that with fewer.";
  return h("p", `${alone} ${borrowing}`);
}

const change = (gain) => `${Math.abs(gain).toFixed(0)}% ${gain < 0 ? "higher" : "lower"}`;

const projectedTile = (point, unit) => [
  `RMSE with ${whole(point.labeled)} analyses`,
  amount(point.rmse, unit),
  `Projected: ${figure(point.lower)} to ${figure(point.upper)}. That is about ${change(point.gain)} than now (${change(point.gain_lower)} to ${change(point.gain_upper)}).`,
];

const projectedTrace = (now, points) => ({
  name: "Projected",
  x: [now.labeled, ...points.map((point) => point.labeled)],
  y: [error(now), ...points.map((point) => point.rmse)],
  error_y: {
    array: [null, ...points.map((point) => point.upper - point.rmse)],
    arrayminus: [null, ...points.map((point) => point.rmse - point.lower)],
    thickness: 1,
  },
  ...series(0, "dot"),
  marker: { symbol: "circle-open", size: 8, color: BLUE },
});

export function budgetCurve(job, unit) {
  const { rows, projections = [], validation, notes } = job.result;
  const borrows = job.request.borrow.length > 0;
  const now = rows.findLast((row) => row.method === "auto");
  const isProjected = projections.length > 0;
  const traces = [...Map.groupBy(rows, (row) => row.method)].map(([method, points]) => ({
    name: borrows ? CURVES[method] : "Measured",
    x: points.map((row) => row.labeled),
    y: points.map(error),
    ...series(Object.keys(CURVES).indexOf(method)),
  }));
  const axes = { x: { title: "Number of analyses" }, y: { title: withUnit("RMSE", unit), rangemode: "tozero" } };
  return [
    card(
      { title: "Would more analyses pay?", help: `The automatic method's error, on the same ${counted(validation.length, "sample")} throughout.` },
      isProjected &&
        tiles(
          [`RMSE with ${whole(now.labeled)} analyses`, amount(error(now), unit), "Measured, with the labels at hand."],
          ...projections.map((point) => projectedTile(point, unit)),
        ),
      borrows && now && saving(rows, now, unit),
      chart([...traces, isProjected && projectedTrace(now, projections)], axes),
      isProjected && h("p.quiet", ASSUMED),
    ),
    caution(...notes),
    rowsCard(job, [
      numberColumn("Analyses", (row) => row.labeled),
      borrows && column("Model", (row) => CURVES[row.method]),
      ...scoreColumns((row) => row.metrics.validation, unit),
      borrows && numberColumn("Gain", (row) => percent(row.gain)),
    ]),
  ];
}
