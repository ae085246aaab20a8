import { address, get, post } from "../api.js";
import { counted, withUnit } from "../format.js";
import { card, caution, csvDownload, h, link } from "../ui/dom.js";
import { check, number, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { column, table } from "../ui/tables.js";
import { lackOfScans, openDataset } from "../views/dataset.js";
import { scorePlot } from "../views/score-plot.js";

const HELP =
  "The unlabeled samples that would teach a calibration most, given those analysed already. It works before there is any lab result.";
const NO_UNIT = "No unit is stated. Unless the property has none, as pH, give it above: the work list then asks for it.";

export default async function suggest() {
  const dataset = await openDataset({ byProperty: false });
  if (lackOfScans(dataset)) return lackOfScans(dataset);
  const { route } = dataset;
  const property = text("Property to analyse", { value: dataset.property?.name ?? "soc", required: true });
  const unit = text("Unit of the results", { placeholder: dataset.property?.unit ?? "such as g/kg" });
  const unitOf = (name) => dataset.properties.find((entry) => entry.name === name?.toLowerCase())?.unit;
  property.addEventListener("input", () => (unit.control.placeholder = unitOf(property.read()) ?? "such as g/kg"));
  const also = text("Further properties", { placeholder: "pH; Clay (%)", parse: (typed) => typed.split(";").filter((part) => part.trim()) });
  const count = number("Number of analyses", {
    value: dataset.property?.labeled ? 20 : 40,
    min: 1,
    step: 1,
    required: true,
  });
  const random = check("Draw at random, for a design-based survey");

  async function act() {
    const wanted = { property: property.read(), unit: unit.read(), count: count.read() };
    const found = await post(`${route}/suggestions`, { ...wanted, also: also.read(), random: random.read() });
    const { sample_ids: ids, unlabeled, notes, draw } = found;
    const order = draw ? `recorded as draw ${draw.id}, with seed ${draw.seed}` : "best first";
    const all = [wanted.property, ...(also.read() ?? [])];
    const workList = draw ? `${route}/draws/${draw.id}/work-list` : address(`${route}/work-list`, { ...wanted, property: all });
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
  return card(
    { title: "Which samples to send to the lab", help: HELP },
    form({ submit: "Suggest samples", inline: true, act }, property, unit, also, count, random),
  );
}
