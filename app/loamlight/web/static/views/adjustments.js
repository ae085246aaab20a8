// The corrections and transfers that led to a version.

import { vocabulary } from "../context.js";
import { figure, withUnit } from "../format.js";
import { card, disclosure, h } from "../ui/dom.js";
import { column, numberColumn, table } from "../ui/tables.js";

export const origin = ({ applied_to: from, kind }) => `Version ${from.version} of ${from.model}, ${vocabulary.adjustments[kind]}`;

function scopeOf({ scope }) {
  if (!scope) return "Not tested";
  const soils = {
    clients: `The soils of ${scope.clients} clients`,
    calibration: "Soils that span the calibration's",
    standards: "Soils like its standards",
  }[scope.basis];
  return [soils, h("small", `Estimates from ${scope.value_range.map((value) => figure(value)).join(" to ")}`)];
}

export function adjustmentsCard({ adjustments, unit }) {
  const line = ({ offset, slope }) => offset !== null && h("small", `${figure(offset)} + ${figure(slope)} × the estimate before`);
  const columns = [
    column("Adjustment", (adjustment) => [origin(adjustment), line(adjustment)]),
    column("Shown to hold for", scopeOf),
    column("Samples", ({ samples, sample_ids: ids }) => (ids.length > 0 ? disclosure(`${samples}`, ids.join(", ")) : samples)),
    numberColumn(withUnit("RMSE before", unit), (adjustment) => figure(adjustment.rmse_before)),
    numberColumn(withUnit("RMSE after", unit), (adjustment) => figure(adjustment.rmse_after)),
  ];
  const help = "Errors are cross-validated: against the wet lab for a correction, and against the first instrument for a transfer. The plots below are from before any adjustment.";
  return adjustments.length > 0 && card({ title: "Adjustments since training", help }, table(columns, adjustments));
}
