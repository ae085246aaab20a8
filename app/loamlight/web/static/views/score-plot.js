import { counted, whole } from "../format.js";
import { BLUE, chart, INK, ORANGE } from "../ui/charts.js";
import { h } from "../ui/dom.js";
import { hoverText } from "./spectra.js";

/** Labeled against unlabeled samples. `suggested` is a set of ids to mark among the unlabeled. */
export function scorePlot({ samples, explained, total }, unit, suggested = new Set()) {
  const poolOf = (sample) =>
    sample.value !== null ? "Labeled" : suggested.has(sample.sample_id) ? "Suggested" : "Unlabeled";
  const pools = Object.groupBy(samples, poolOf);
  const markers = {
    Unlabeled: { color: INK, size: 6, symbol: "circle-open", opacity: 0.45 },
    Labeled: { color: BLUE, size: 7, opacity: 0.8 },
    Suggested: { color: ORANGE, size: 10, symbol: "diamond" },
  };
  const traces = Object.entries(markers).map(
    ([name, marker]) =>
      pools[name] && {
        name,
        marker,
        mode: "markers",
        x: pools[name].map((sample) => sample.values[0]),
        y: pools[name].map((sample) => sample.values[1]),
        hover: pools[name].map((sample) => hoverText(sample, unit)),
      },
  );
  const axis = (index) => ({ title: `PC ${index + 1} (${(100 * explained[index]).toFixed(1)}% of the variance)` });
  return [
    chart(traces, { x: axis(0), y: axis(1), showlegend: true }),
    samples.length < total && h("small", `${whole(samples.length)} of ${counted(total, "sample")} are drawn.`),
  ];
}
