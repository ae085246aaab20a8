// Every plot goes through `chart`, which gives it the house style and keeps users' text from being read as markup.

import { plotly } from "../context.js";
import { h, problem, put } from "./dom.js";

// Okabe and Ito's colours, and viridis: both stay distinct with any kind of colour blindness.
export const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#22282a"];
export const [BLUE, ORANGE] = COLOURS;
export const GREY = "#aab1b3";
export const INK = "#3c4547";
const VIRIDIS = [
  [68, 1, 84],
  [65, 68, 135],
  [42, 120, 142],
  [34, 168, 132],
  [122, 209, 81],
  [223, 215, 30],
];
const SYMBOLS = ["circle", "square-open", "diamond", "triangle-up-open", "cross", "triangle-down", "x"];
const GAP_STEPS = 3;

const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
  toImageButtonOptions: { filename: "loamlight", scale: 3 },
};

let loading;

function library() {
  loading ??= new Promise((resolve, onerror) =>
    document.head.append(h("script", { src: plotly, onload: () => resolve(window.Plotly), onerror })),
  );
  return loading;
}

/** Plotly reads tags, entities and %{...} in its text. */
const literal = (text) => text.replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`).replaceAll("\n", "<br>");

function styledTrace({ name, hover, ...trace }) {
  const hovertext = Array.isArray(hover) ? hover.map(literal) : hover && literal(hover);
  const hoverinfo = hover ? "text" : "x+y";
  return { type: "scatter", hoverinfo, showlegend: Boolean(name), ...trace, name: literal(name ?? ""), hovertext };
}

const styledAxis = ({ title, ...axis }) => ({
  title: { text: literal(title), standoff: 10 },
  automargin: true,
  exponentformat: "e",
  gridcolor: "#eceeec",
  linecolor: "#8f9795",
  showline: true,
  zeroline: false,
  ...axis,
});

/** `x` and `y` are axes with a `title`. A trace's `hover` is its text, and `onPick` gets a clicked point's customdata. */
export function chart(traces, { x, y, size = "usual", onPick, ...layout }) {
  const element = h(`.chart.${size}`, { role: "figure", "aria-label": `${y.title} against ${x.title}` });
  const style = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: INK },
    margin: { l: 60, r: 12, t: 28, b: 44 },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: GREY, font: { color: INK } },
    xaxis: styledAxis(x),
    yaxis: styledAxis(y),
  };
  let drawn;
  async function draw(Plotly) {
    await Plotly.newPlot(element, traces.filter(Boolean).map(styledTrace), { ...style, ...layout }, CONFIG);
    if (onPick) element.on("plotly_click", ({ points }) => onPick(points[0].customdata));
  }
  // Plotly needs a size, which the element has only once it is in the page.
  const observer = new ResizeObserver(async () => {
    const Plotly = await library().catch(() =>
      put(element, problem("The plotting script did not load; reload the page.")),
    );
    if (!Plotly) return;
    if (element.isConnected) {
      if (drawn) Plotly.Plots.resize(element);
      else drawn = draw(Plotly);
    } else if (drawn) {
      observer.disconnect();
      drawn.then(() => Plotly.purge(element));
    }
  });
  observer.observe(element);
  return element;
}

/** The colour at a share, from 0 to 1, of an ordered scale. */
export function ramp(share) {
  const position = (share || 0) * (VIRIDIS.length - 1);
  const [below, above] = [VIRIDIS[Math.floor(position)], VIRIDIS[Math.ceil(position)]];
  return `rgb(${below.map((part, index) => Math.round(part + (above[index] - part) * (position % 1)))})`;
}

/** A trace that draws nothing but the key to `ramp`. */
export const colourBar = (title, cmin, cmax) => ({
  x: [null],
  y: [null],
  mode: "markers",
  marker: {
    color: [cmin],
    cmin,
    cmax,
    colorscale: VIRIDIS.map((colour, index) => [index / (VIRIDIS.length - 1), `rgb(${colour})`]),
    colorbar: { title: { text: literal(title), side: "right" }, thickness: 12, outlinewidth: 0 },
  },
});

/** The look of one of several series, which differ in symbol as well as in colour. */
export const series = (index, dash = "solid") => ({
  mode: "lines+markers",
  line: { color: COLOURS[index % COLOURS.length], width: 1.8, dash },
  marker: { symbol: SYMBOLS[index % SYMBOLS.length], size: 7 },
});

/** Whether the band at this index follows a gap. */
export function followsGap(bands, index) {
  const step = (at) => Math.abs(bands[at] - bands[at - 1]) || 0;
  return index > 0 && step(index) > GAP_STEPS * Math.max(step(index - 1), step(index + 1));
}

/** A line over wavelength or wavenumber that is never drawn across a gap in the bands. */
export function spectrum(bands, values, line, trace) {
  const broken = (list) => list.flatMap((value, index) => (followsGap(bands, index) ? [null, value] : [value]));
  return { x: broken(bands), y: broken(values), mode: "lines", line: { width: 1.5, ...line }, ...trace };
}

/** A line across the whole plot, at a value of the "x" or "y" axis. */
export function rule(axis, value, line) {
  const other = axis === "x" ? "y" : "x";
  const ends = {
    [`${axis}0`]: value,
    [`${axis}1`]: value,
    [`${other}0`]: 0,
    [`${other}1`]: 1,
    [`${other}ref`]: "paper",
  };
  return { type: "line", ...ends, line: { color: INK, width: 1, dash: "dash", ...line } };
}

/** An axis range that leaves out a few wild spectra, which would flatten the rest. Undefined if there are none. */
export function usualRange(spectra) {
  const ends = (pick) => spectra.map((values) => pick(...values)).sort((first, second) => first - second);
  const [lows, highs, few] = [ends(Math.min), ends(Math.max), Math.floor(spectra.length / 10)];
  const [low, high] = [lows[few], highs.at(-1 - few)];
  const margin = (high - low) / 2;
  const [lowest, highest] = [lows[0], highs.at(-1)];
  if (highest - lowest > 6 * margin) return [Math.max(low - margin, lowest), Math.min(high + margin, highest)];
}
