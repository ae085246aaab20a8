import { EVERYTHING, get, path, post, remove } from "../api.js";
import { isAnalyst } from "../context.js";
import { amount, counted, moment, withUnit } from "../format.js";
import { BLUE, chart, ORANGE } from "../ui/charts.js";
import { badge, card, empty, h, heading } from "../ui/dom.js";
import { text } from "../ui/fields.js";
import { action, form, region } from "../ui/regions.js";

const ROUTE = "/v1/controls";

function plot([name, readings]) {
  const x = readings.map((_, index) => index + 1);
  const { unit } = readings[0];
  const limit = (side) => ({
    x,
    y: readings.map((reading) => reading[side]),
    mode: "lines",
    line: { color: ORANGE, dash: "dash", shape: "hvh", width: 1 },
    hoverinfo: "skip",
  });
  const isOut = ({ value, lower, upper }) => lower !== null && (value < lower || value > upper);
  const values = {
    x,
    y: readings.map((reading) => reading.value),
    hover: readings.map((reading) => `${moment(reading.created_at)}\n${amount(reading.value, unit)}`),
    mode: "lines+markers",
    line: { color: BLUE, width: 1 },
    marker: {
      size: 8,
      color: readings.map((reading) => (isOut(reading) ? ORANGE : BLUE)),
      symbol: readings.map((reading) => (isOut(reading) ? "x" : "circle")),
    },
  };
  const title = name === "brightness" ? "Median reflectance" : withUnit(name, unit);
  const runs = { title: `Check, from ${moment(readings[0].created_at)}`, tickformat: "d", dtick: Math.ceil(x.length / 10) };
  return chart([limit("lower"), limit("upper"), values], { x: runs, y: { title } });
}

const instrumentOf = (point) => point.instrument ?? `Unnamed instrument with ${point.bands}`;

const CONSEQUENCES = {
  passed: "It last passed",
  failed: "Its results are for review until a new scan of this soil passes. It failed",
  not_checked: "It has no limits yet, which take three sound scans. The last one came",
};

function instrumentPart(latest, points) {
  const checks = points.filter((point) => instrumentOf(point) === instrumentOf(latest));
  const readings = checks.flatMap((check) => check.readings.map((reading) => ({ ...reading, created_at: check.created_at })));
  return [
    h("h3", instrumentOf(latest), " ", badge(latest.state)),
    h("p.quiet", `${CONSEQUENCES[latest.state]} ${moment(latest.created_at)}.`),
    h(".columns", [...Map.groupBy(readings, (reading) => reading.name)].map(plot)),
  ];
}

async function controlCard({ sample_id: id }, refresh) {
  const route = ROUTE + path`/${id}`;
  const { points, instruments, limits_since: since } = await get(route);
  const changing = (question, change) => async () => void (confirm(question) && (await change().then(refresh)));
  const restart = changing(`Set the limits of ${id} anew from its next scans?`, () => post(ROUTE, { sample_id: id, restart: true }));
  const unmark = changing(`Stop checking instruments by ${id}?`, () => remove(route));
  return card(
    {
      title: id,
      help: `${counted(points.length, "check")}. Dashed: the limits, from the first 3 to 20 sound ones${since ? ` since ${moment(since)}` : ""}.`,
      tools: isAnalyst && [action("Restart the limits…", restart), action("Unmark…", unmark)],
    },
    instruments.length ? instruments.flatMap((latest) => instrumentPart(latest, points)) : h("p.quiet", "Predict a scan under this id."),
  );
}

export default function controls() {
  heading({ summary: "Scan a control soil before the samples. While it reads outside its limits, that instrument's results are for review." });
  const charts = region(async () => {
    const { items } = await get(ROUTE, EVERYTHING);
    if (!items.length) return card({}, empty("No control soils yet", "Choose one stable, well-mixed sample."));
    return Promise.all(items.map((control) => controlCard(control, charts.refresh)));
  });
  const id = text("Sample id", { required: true, placeholder: "QC1" });
  const act = async () => void (await post(ROUTE, { sample_id: id.read() }).then(charts.refresh));
  return [charts, isAnalyst && card({ title: "Mark a control soil" }, form({ submit: "Mark", act, inline: true }, id))];
}
