// Plots of a data set's spectra.

import { bandsOf, positions } from "../bands.js";
import { amount, withUnit } from "../format.js";
import { BLUE, chart, colourBar, followsGap, GREY, ramp, spectrum, usualRange } from "../ui/charts.js";
import { quantityAfter, stepsOf } from "./recipe.js";

// A fractional derivative takes a spectrum for zero before its first band, and after each gap. The spike that follows
// has died down after this share of the bands, or this many.
const START_SHARE = 0.03;
const FEWEST_AT_START = 5;

export const hoverText = ({ sample_id: id, value }, unit) =>
  `${id}\n${value === null ? "Unlabeled" : amount(value, unit)}`;

/** The colour of a labeled sample, and the traces that explain the colours. */
function colouring(labeled, property, byClass) {
  if (!labeled.length) return { key: [] };
  if (byClass) {
    const { names } = property.classes;
    return {
      colour: (sample) => colourAmong(names, sample.class),
      key: names.map((name) => legendEntry(name, colourAmong(names, name))),
    };
  }
  const values = labeled.map((sample) => sample.value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return {
    colour: (sample) => ramp((sample.value - least) / (most - least)),
    key: [colourBar(withUnit(property.label, property.unit), least, most)],
  };
}

const colourAmong = (names, name) => ramp(names.indexOf(name) / (names.length - 1));
const legendEntry = (name, color) => ({ name, x: [null], y: [null], mode: "lines", line: { color, width: 3 } });

/** Whether a recipe's spectra begin with a spike, which the plots do not scale to. */
export const startsWithSpike = (recipe) =>
  stepsOf(recipe).some(({ step, order }) => step === "fractional_derivative" && order > 0);

function rangeAfterSpike(bands, spectra) {
  const length = Math.max(FEWEST_AT_START, START_SHARE * bands.length);
  let start = 0;
  const isSettled = bands.map((_, index) => index - (start = followsGap(bands, index) ? index : start) >= length);
  if (!isSettled.includes(true)) return usualRange(spectra);
  const settled = spectra.map((values) => values.filter((_, index) => isSettled[index]));
  const [low, high] = [Math.min, Math.max].map((pick) => pick(...settled.map((values) => pick(...values))));
  return usualRange(settled) ?? [low - (high - low) / 10, high + (high - low) / 10];
}

function valueAxis(found, recipe, lines) {
  const spectra = lines.map(({ values }) => values);
  const range = startsWithSpike(recipe) ? rangeAfterSpike(positions(found), spectra) : usualRange(spectra);
  return { title: quantityAfter(recipe, found), range };
}

export function spectraPlot(found, property, recipe, byClass) {
  const [{ samples }, bands] = [found, positions(found)];
  const labeled = samples.filter((sample) => sample.value !== null);
  const { colour, key } = colouring(labeled, property, byClass);
  const unlabeled = labeled.length ? GREY : BLUE;
  const lines = samples.map((sample) => {
    const line = sample.value === null ? { color: unlabeled, width: 0.6 } : { color: colour(sample), width: 1 };
    return spectrum(bands, sample.values, line, { hover: hoverText(sample, property?.unit) });
  });
  return chart([...lines, labeled.length < samples.length && legendEntry("Unlabeled", unlabeled), ...key], {
    x: bandsOf(found).axis,
    y: valueAxis(found, recipe, samples),
    size: "tall",
    showlegend: true,
  });
}

export function meanSpectraPlot(found, { unit, classes }, recipe, byClass) {
  const { groups } = found;
  const names = byClass ? classes.names : groups.map((group) => group.name);
  const traces = groups.map(({ name, values, mean_value: mean }) =>
    spectrum(
      positions(found),
      values,
      { color: colourAmong(names, name), width: 2 },
      { name: `${name} (mean ${amount(mean, unit)})` },
    ),
  );
  return chart(traces, { x: bandsOf(found).axis, y: valueAxis(found, recipe, groups) });
}
