// The plots of one model version. `route` is the version's.

import { get } from "../api.js";
import { bandList, bandsOf, positions } from "../bands.js";
import { vocabulary } from "../context.js";
import { amount, figure, percent, withUnit } from "../format.js";
import { BLUE, chart, COLOURS, INK, ORANGE, rule, spectrum } from "../ui/charts.js";
import { card, csvDownload, h } from "../ui/dom.js";
import { choice } from "../ui/fields.js";
import { region } from "../ui/regions.js";

const TITLES = { calibration: "cross-validation", validation: "held-out samples" };

const csv = (route, name) => csvDownload("CSV", `${route}/tables/${name}`);

const fittedTraces = ({ reference, fitted, lower, upper }) => [
  {
    name: "95% band",
    x: [...reference, ...reference.toReversed()],
    y: [...lower, ...upper.toReversed()],
    mode: "none",
    fill: "toself",
    fillcolor: "rgba(213, 94, 0, 0.18)",
    hoverinfo: "skip",
  },
  { name: "Fitted line", x: reference, y: fitted, mode: "lines", line: { color: ORANGE }, hoverinfo: "skip" },
];

function agreementPlot({ property, label, unit }, samples, line) {
  const values = samples
    .flatMap((sample) => [sample.reference, sample.estimate])
    .sort((first, second) => first - second);
  const margin = 0.05 * (values.at(-1) - values[0]);
  const range = [values[0] - margin, values.at(-1) + margin];
  const traces = [
    { name: "1:1", x: range, y: range, mode: "lines", line: { color: INK, width: 1, dash: "dash" }, hoverinfo: "skip" },
    {
      x: samples.map((sample) => sample.reference),
      y: samples.map((sample) => sample.estimate),
      hover: samples.map(
        (sample) => `${sample.sample_id}\nMeasured ${amount(sample.reference, unit)}\nPredicted ${amount(sample.estimate, unit)}`,
      ),
      mode: "markers",
      marker: { color: BLUE, size: 7, opacity: 0.7 },
    },
    ...(line ? fittedTraces(line) : []),
  ];
  const axis = (how) => ({ title: withUnit(`${how} ${label ?? property}`, unit), range: [...range] });
  return chart(traces, { x: axis("Measured"), y: axis("Predicted"), size: "tall" });
}

export async function agreementCards(version, route) {
  return Object.entries(await get(`${route}/fitted-lines`)).map(([set, line]) =>
    card(
      {
        title: `Predicted against measured: ${TITLES[set]}`,
        help:
          line &&
          `The fitted line has slope ${figure(line.slope)} and intercept ${amount(line.intercept, version.unit)}.`,
        tools: csv(route, "samples"),
      },
      agreementPlot(
        version,
        version.samples.filter((sample) => sample.set === set),
        line,
      ),
    ),
  );
}

export function importanceCard(version, route) {
  const [{ importance, unit, details }, { axis, noun }] = [version, bandsOf(version)];
  const names = Object.keys(vocabulary.importance).filter((name) => name in importance);
  const measure = choice(
    "Measure",
    names.map((name) => [name, vocabulary.importance[name].label.split(" (")[0]]),
  );
  const plot = region(() => {
    const { label, help } = vocabulary.importance[measure.read()];
    const trace = spectrum(positions(version, importance.wavelength), importance[measure.read()], { color: BLUE });
    return [
      chart([trace], { x: axis, y: { title: label.replace("{unit}", () => unit ?? "units") } }),
      h("p.quiet", help),
    ];
  });
  measure.addEventListener("change", plot.refresh);
  const help = details.wavelengths && `It chose ${bandList(version, details.wavelengths)}.`;
  return card({ title: `Important ${noun}`, help, tools: [measure, csv(route, "importance")] }, plot);
}

export function traceCard({ details, unit, gain }, route) {
  if (!details.trace) return null;
  function plot([regressor, states]) {
    const errors = ["rmsec", "rmsecv", "rmsev"].filter((name) => states[0][name] !== null);
    const told = (state) => (state.added ? `\nAdded ${state.added} as ${amount(state.label, unit)}` : "");
    const traces = errors.map((name, index) => ({
      name: name.toUpperCase(),
      x: states.map((state) => state.round),
      y: states.map((state) => state[name]),
      hover: states.map((state) => `Round ${state.round}: ${amount(state[name], unit)}${told(state)}`),
      mode: states.length > 1 ? "lines" : "markers",
      line: { color: COLOURS[index], dash: ["dot", "solid", "dashdot"][index] },
    }));
    const kept = details.selected_round[regressor];
    return h(
      "div",
      h("h3", `${regressor.toUpperCase()} regressor: round ${kept} was kept`),
      chart(traces, { x: { title: "Round" }, y: { title: withUnit("RMSE", unit) }, shapes: [rule("x", kept)] }),
    );
  }
  const gains = Object.entries(gain ?? {}).filter(([, value]) => value !== null);
  const measured = gains.map(([how, value]) => `${percent(value)} in ${how.replace("_", "-")}`).join(" and ");
  const help = `RMSEC and RMSECV here include the labels that the regressors gave each other. The gain on true labels was ${measured || "not measured"}.`;
  const plots = [...Map.groupBy(details.trace, (state) => state.regressor)].map(plot);
  return card({ title: "Co-training, round by round", help, tools: csv(route, "trace") }, h(".columns", plots));
}
