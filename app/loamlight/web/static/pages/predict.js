import { address, EVERYTHING, get, Refusal } from "../api.js";
import { query } from "../context.js";
import { card, h, heading, put } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { checks, choice } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { noModels } from "../views/no-models.js";
import { batchCard, levelName, runCard } from "../views/predictions.js";
import { readOptions, sendFiles } from "../views/reading.js";

const LEVELS = [0.8, 0.9, 0.95, 0.99];

export default async function predict() {
  heading({ summary: "Estimate properties from new scans. Every batch is kept under Results." });
  const { items } = await get("/v1/models", EVERYTHING);
  if (!items.length) return card({}, noModels());
  const offered = items.map(({ name, served_version: version }) => [name, `${name} (version ${version})`]);
  const { items: panels } = await get("/v1/panels", EVERYTHING);
  const first = query.has("model") ? "" : (query.get("panel") ?? panels[0]?.name ?? "");
  const panel = choice("Panel", [["", "None"], ...panels.map(({ name }) => [name, name])], { value: first });
  const models = checks(panels.length ? "Single models" : "Models", offered, first ? [] : [query.get("model") ?? items[0].name]);
  const level = choice(
    "Interval",
    LEVELS.map((share) => [share, levelName(share)]),
    { value: 0.9 },
  );
  const zone = dropzone(
    "Drop new scans or a whole folder here",
    "Instrument files, tables of spectra, or a zip of them.",
  );
  const options = readOptions();
  const results = h(".stack", { tabindex: -1 });

  async function act() {
    if (!zone.files.size) throw new Refusal(["Drop in or choose some scans first."]);
    if (!panel.read() && !models.read().length) throw new Refusal(["Tick at least one model."]);
    put(results);
    const route = address("/v1/predictions", { panel: panel.read(), model: models.read(), level: level.read() });
    const { batches } = await sendFiles(route, zone, options);
    zone.clear();
    put(results, runCard(batches[0]), batches.map(batchCard));
    results.focus();
  }
  return [card({}, form({ submit: "Predict", act }, zone, panels.length > 0 && h(".fields", panel), h(".with-aside", models, level), options)), results];
}
