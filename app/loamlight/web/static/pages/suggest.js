import { address, get, post } from "../api.js";
import { counted } from "../format.js";
import { card, caution, download, h, link } from "../ui/dom.js";
import { number, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { column, table } from "../ui/tables.js";
import { lackOfScans, openDataset } from "../views/dataset.js";
import { scorePlot } from "../views/score-plot.js";

const HELP =
  "The unlabeled samples that would teach a calibration most, given those analysed already. It works before there is any lab result.";

export default async function suggest() {
  const dataset = await openDataset({ byProperty: false });
  if (lackOfScans(dataset)) return lackOfScans(dataset);
  const { route } = dataset;
  const property = text("Property to analyse", { value: dataset.property?.name ?? "soc", required: true });
  const count = number("Number of analyses", {
    value: dataset.property?.labeled ? 20 : 40,
    min: 1,
    step: 1,
    required: true,
  });

  async function act() {
    const wanted = { property: property.read(), count: count.read() };
    const [{ sample_ids: ids, unlabeled, notes }, scores] = await Promise.all([
      post(`${route}/suggestions`, wanted),
      get(`${route}/scores`, { property: wanted.property }),
    ]);
    const columns = [column("Priority", ([index]) => index + 1), column("Sample", ([, id]) => id)];
    const unit = dataset.properties.find(({ name }) => name === wanted.property.toLowerCase())?.unit;
    return [
      caution(...notes),
      h(
        ".columns",
        h(
          ".stack",
          h("h3", `${ids.length} of ${counted(unlabeled, "unlabeled sample")}, best first`),
          table(columns, [...ids.entries()], { limit: 10 }),
        ),
        h(".stack", h("h3", "Where they lie among the spectra"), scorePlot(scores, unit, new Set(ids))),
      ),
      h(".row", download("Download the work list", address(`${route}/work-list`, wanted))),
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
    form({ submit: "Suggest samples", inline: true, act }, property, count),
  );
}
