// A survey's points on bare axes, so that nothing is fetched from elsewhere.

import { amount, withUnit } from "../format.js";
import { chart, colourBar, INK, ramp } from "../ui/charts.js";
import { h } from "../ui/dom.js";
import { choice } from "../ui/fields.js";

const AXES = { degrees: ["Longitude", "Latitude"], projected: ["Easting", "Northing"] };
const SYMBOLS = { Estimated: "circle", Analysed: "diamond", Flagged: "triangle-up", Rejected: "x" };
const MOST_NAMED = 8;

function spotsOf(samples) {
  return [...Map.groupBy(samples, ({ x, y }) => `${x} ${y}`).values()].map((together) => {
    const values = together.map(({ value }) => value).filter((value) => value !== null);
    const has = (status) => together.some((sample) => sample.status === status);
    const kind = !values.length ? "Rejected" : has("review") ? "Flagged" : has("analysed") ? "Analysed" : "Estimated";
    return { ...together[0], together, kind, value: values.reduce((sum, value) => sum + value, 0) / values.length };
  });
}

function drawn(job, samples, [low, high]) {
  const { coordinates, sample_unit: unit } = job.result;
  const spots = spotsOf(samples);
  const line = ({ sample_id: id, value, status }) => `${id}: ${value === null ? "" : amount(value, unit)} (${status})`;
  const traces = [...Map.groupBy(spots, (spot) => spot.kind)].map(([name, ofKind]) => ({
    name,
    mode: "markers",
    x: ofKind.map((spot) => spot.x),
    y: ofKind.map((spot) => spot.y),
    hover: ofKind.map((spot) => spot.together.slice(0, MOST_NAMED).map(line).join("\n")),
    marker: {
      symbol: SYMBOLS[name],
      size: 10,
      color: Number.isNaN(ofKind[0].value) ? INK : ofKind.map((spot) => ramp((spot.value - low) / (high - low))),
    },
  }));
  // A degree of longitude shrinks toward the poles.
  const scaleratio = coordinates === "degrees" ? 1 / Math.max(Math.cos((spots[0].y * Math.PI) / 180), 0.01) : 1;
  const [east, north] = AXES[coordinates];
  return chart([...traces, colourBar(withUnit(job.request.property, unit), low, high)], {
    x: { title: east, exponentformat: "none" },
    y: { title: north, exponentformat: "none", scaleanchor: "x", scaleratio },
    size: "tall",
    showlegend: true,
  });
}

export function surveyMap(job) {
  const placed = job.result.samples.filter((sample) => sample.x !== null && sample.counted !== false);
  const isIn = (row, sample) =>
    row.labels ? Object.entries(row.labels).every(([column, cell]) => sample.labels[column] === cell) : sample.group === row.group;
  const members = new Map(job.result.rows.slice(0, -1).map((row) => [row.group, placed.filter((sample) => isIn(row, sample))]));
  const groups = [...members.keys()].filter((name) => members.get(name).length > 0);
  const within = (name) => members.get(name) ?? placed;
  // One scale serves every group, so that campaigns can be compared.
  const values = [null, ...groups].flatMap((name) => spotsOf(within(name)).map((spot) => spot.value));
  const sorted = values.filter(Number.isFinite).sort((first, second) => first - second);
  const show = (name) => drawn(job, within(name), [sorted[0], sorted.at(-1)]);
  const latest = groups.find((name) => name === job.result.campaigns?.at(-1));
  const map = h("div", show(latest));
  const onchange = ({ target }) => map.replaceChildren(show(target.value));
  const options = [["", "The whole"], ...groups.map((name) => [name, name])];
  return [groups.length > 1 && h(".fields", choice("Show", options, { value: latest, onchange })), map];
}
