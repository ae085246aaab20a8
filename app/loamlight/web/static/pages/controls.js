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
  const runs = { title: `Run, from ${moment(readings[0].created_at)}`, tickformat: "d", dtick: Math.ceil(x.length / 10) };
  return chart([limit("lower"), limit("upper"), values], { x: runs, y: { title } });
}

async function controlCard({ sample_id: id }, refresh) {
  const route = ROUTE + path`/${id}`;
  const { points, limits_since: since } = await get(route);
  const readings = points.flatMap(({ readings: ofRun, created_at }) => ofRun.map((reading) => ({ ...reading, created_at })));
  const changing = (question, change) => async () => void (confirm(question) && (await change().then(refresh)));
  const restart = changing(`Set the limits of ${id} anew from its next scans?`, () => post(ROUTE, { sample_id: id, restart: true }));
  const unmark = changing(`Stop checking runs by ${id}?`, () => remove(route));
  const last = points.at(-1);
  return card(
    {
      title: [id, " ", last && badge(last.failed ? "failed" : "passed")],
      help: `${counted(points.length, "run")}. Dashed: the limits, from its first 3 to 20 sound runs${since ? ` since ${moment(since)}` : ""}.`,
      tools: isAnalyst && [action("Restart the limits…", restart), action("Unmark…", unmark)],
    },
    last ? h(".columns", [...Map.groupBy(readings, (reading) => reading.name)].map(plot)) : h("p.quiet", "Predict a scan under this id."),
  );
}

export default function controls() {
  heading({ summary: "Scan a control soil with every run. If it reads outside its limits, the run is for review." });
  const charts = region(async () => {
    const { items } = await get(ROUTE, EVERYTHING);
    if (!items.length) return card({}, empty("No control soils yet", "Choose one stable, well-mixed sample."));
    return Promise.all(items.map((control) => controlCard(control, charts.refresh)));
  });
  const id = text("Sample id", { required: true, placeholder: "QC1" });
  const act = async () => void (await post(ROUTE, { sample_id: id.read() }).then(charts.refresh));
  return [charts, isAnalyst && card({ title: "Mark a control soil" }, form({ submit: "Mark", act, inline: true }, id))];
}
