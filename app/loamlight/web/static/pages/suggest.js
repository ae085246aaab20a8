import { address, get, post } from "../api.js";
import { counted, moment, withUnit } from "../format.js";
import { card, caution, csvDownload, h, link } from "../ui/dom.js";
import { check, number, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { column, pagedTable, table } from "../ui/tables.js";
import { FROM_FIELD_SHEET, lackOfScans, openDataset } from "../views/dataset.js";
import { scorePlot } from "../views/score-plot.js";

const HELP =
  "The unlabeled samples that would teach a calibration most, given those analysed already. It works before there is any lab result.";
const NO_UNIT = "No unit is stated. Unless the property has none, as pH, give it above: the work list then asks for it.";

const semicolonList = (typed) => typed.split(";").filter((part) => part.trim());
const drawnList = (route, draw) => `${route}/draws/${draw.id}/work-list`;

function drawsTable(route) {
  const columns = [
    column("Draw", (draw) => draw.id),
    column("Property", (draw) => withUnit(draw.property, draw.unit)),
    column("Samples", (draw) => h("details", h("summary", counted(draw.sample_ids.length, "sample")), draw.sample_ids.join(", "))),
    column("Seed", (draw) => draw.seed),
    column("Drawn", (draw) => `${moment(draw.created_at)}, by ${draw.created_by}`),
    column("Still to analyse", (draw) => csvDownload("Work list", drawnList(route, draw))),
  ];
  const whenEmpty = h("p.quiet", "No samples have been drawn at random yet.");
  return pagedTable(columns, (window) => get(`${route}/draws`, window), { whenEmpty, limit: 10 });
}

export default async function suggest() {
  const dataset = await openDataset({ byProperty: false });
  if (lackOfScans(dataset)) return lackOfScans(dataset);
  const { route } = dataset;
  const usual = FROM_FIELD_SHEET.test(dataset.property?.name) ? undefined : dataset.property;
  const property = text("Property to analyse", { name: "property", value: usual?.name ?? "soc", required: true });
  const unit = text("Unit of the results", { name: "unit", placeholder: usual?.unit ?? "such as g/kg" });
  const unitOf = (name) => dataset.properties.find((entry) => entry.name === name?.toLowerCase())?.unit;
  property.addEventListener("input", () => (unit.control.placeholder = unitOf(property.read()) ?? "such as g/kg"));
  const also = text("Further properties", { name: "also", placeholder: "pH; Clay (%)", parse: semicolonList });
  const count = number("Number of analyses", {
    name: "count",
    value: usual?.labeled ? 20 : 40,
    min: 1,
    step: 1,
    required: true,
  });
  const random = check("Draw at random, for a design-based survey");
  const strata = text("Within each", { name: "strata", placeholder: "such as stratum; year", parse: semicolonList });
  strata.hidden = true;
  random.addEventListener("change", () => (strata.hidden = !random.read()));
  const draws = drawsTable(route);

  async function act() {
    const wanted = { property: property.read(), unit: unit.read(), count: count.read() };
    const how = random.read() ? { random: true, strata: strata.read() } : {};
    const found = await post(`${route}/suggestions`, { ...wanted, also: also.read(), ...how });
    const { sample_ids: ids, unlabeled, notes, draw } = found;
    if (draw) await draws.restart();
    const order = draw ? `recorded as draw ${draw.id}, with seed ${draw.seed}` : "best first";
    const all = [wanted.property, ...(also.read() ?? [])];
    const workList = draw ? drawnList(route, draw) : address(`${route}/work-list`, { ...wanted, property: all });
    const scores = await get(`${route}/scores`, { property: found.property });
    const columns = [column("Priority", ([index]) => index + 1), column("Sample", ([, id]) => id)];
    return [
      caution(...notes, ...(found.unit ? [] : [NO_UNIT])),
      h(
        ".columns",
        h(
          ".stack",
          h("h3", `${ids.length} of ${counted(unlabeled, "unlabeled sample")} for ${withUnit(found.property, found.unit)}, ${order}`),
          table(columns, [...ids.entries()], { limit: 10 }),
        ),
        h(".stack", h("h3", "Where they lie among the spectra"), scorePlot(scores, found.unit, new Set(ids))),
      ),
      h(".row", csvDownload("Download the work list", workList)),
      h(
        "p.quiet",
        "Fill in the work list as results come back, and drop it on ",
        link("Add data", "upload"),
        ". Then ",
        link("train a model", "train"),
        ".",
      ),
    ];
  }
  return [
    card(
      { title: "Which samples to send to the lab", help: HELP },
      form({ submit: "Suggest samples", inline: true, act }, property, unit, also, count, random, strata),
    ),
    card({ title: "Random draws", help: "A survey is design-based once exactly a draw's samples are analysed." }, draws),
  ];
}
