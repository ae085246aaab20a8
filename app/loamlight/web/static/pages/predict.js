import { address, EVERYTHING, get, Refusal, upload } from "../api.js";
import { isAnalyst, query } from "../context.js";
import { button, card, h, heading, notice, put } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { checks, choice } from "../ui/fields.js";
import { action, fill, form } from "../ui/regions.js";
import { mappingCard } from "../views/mapping.js";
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
  const panel = choice("Panel", [["", "None"], ...panels.map(({ name }) => name)], { value: first });
  const models = checks(panels.length ? "Single models" : "Models", offered, first ? [] : [query.get("model") ?? items[0].name]);
  const level = choice(
    "Interval",
    LEVELS.map((share) => [share, levelName(share)]),
    { value: 0.9 },
  );
  const zone = dropzone(
    "Drop new scans or a whole folder here",
    "Instrument files, tables of spectra, or a zip of them.",
    () => showTables(zone.files.size > 0 && isShown),
  );
  const options = readOptions();
  const results = h(".stack", { tabindex: -1 });
  const tables = h(".stack");
  const fields = { for_prediction: true };
  let isShown = false;

  async function remember() {
    const { mappings } = await upload("/v1/mappings", zone.files, { ...options.fields(), ...fields });
    return notice(mappings.length ? "Remembered, also for the watched folder." : "There is nothing new to remember.");
  }
  function showTables(wanted, causes) {
    isShown = wanted;
    const tools = isAnalyst && action("Remember for these headers", remember);
    const build = () => mappingCard(zone, options, { causes, fields, tools });
    fill(tables, async () => wanted && ((await build()) ?? (!causes && notice("There is no table among these files."))));
  }
  options.addEventListener("change", () => showTables(isShown));

  async function act() {
    if (!zone.files.size) throw new Refusal(["Drop in or choose some scans first."]);
    if (!panel.read() && !models.read().length) throw new Refusal(["Tick at least one model."]);
    put(results);
    const route = address("/v1/predictions", { panel: panel.read(), model: models.read(), level: level.read() });
    const { batches } = await sendFiles(route, zone, options).catch((refusal) => {
      showTables(true, refusal.causes);
      throw refusal;
    });
    zone.clear();
    put(results, runCard(batches[0]), batches.map(batchCard));
    results.focus();
  }
  const inspect = button("Show how the tables are read", () => showTables(zone.files.size > 0), { class: "link" });
  return [card({}, form({ submit: "Predict", act }, zone, panels.length > 0 && h(".fields", panel), h(".with-aside", models, level), options, h(".row", inspect))), tables, results];
}
