import { patch, path, Refusal } from "../api.js";
import { counted, whole } from "../format.js";
import { button, card, disclosure, h, linkButton, nextStep, notice, problem, put } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { choice, group, text } from "../ui/fields.js";
import { action, fill, form } from "../ui/regions.js";
import { FEWEST_LABELS, openDataset } from "../views/dataset.js";
import { mappingCard, tableViews } from "../views/mapping.js";
import { getOrder, guidance } from "../views/order.js";
import { existingChoice, readOptions, sendFiles } from "../views/reading.js";
import { askToRegroup } from "../views/regrouping.js";
import { rememberedMappings } from "../views/remembered.js";
import { findings } from "../views/upload-report.js";
import { labelOf } from "../wording.js";

const ADVICE =
  "ASD, Spectral Evolution, SVC, OPUS and ENVI files, CSV and Excel tables, or a zip of them. Nothing is stored until you confirm.";
const UNITS_ASKED = 6;

const open = () => openDataset({ byProperty: false });

function groupingOffer({ samples }, remedy) {
  const [[name, ids]] = Object.entries(samples);
  const [before, after] = [Object.values(samples).flat().length, Object.keys(samples).length];
  const example = `${ids.length > 1 ? `${ids[0]} to ${ids.at(-1)}` : ids[0]} would become ${name}.`;
  return notice(
    h(".stack", h("p", `${whole(before)} ids look like numbered scans of ${counted(after, "sample")}: ${example}`), remedy),
  );
}

/** A sheet often leaves the unit out, and every later figure would go without it. */
function unitForm(route, { property, label }) {
  const unit = text(`Unit of ${label}`, { required: true, placeholder: "such as g/kg" });
  async function act() {
    await patch(route + path`/properties/${property}`, { unit: unit.read() });
    return notice(`${label} is in ${unit.read()}.`);
  }
  return form({ submit: "Save the unit", style: "plain", inline: true, act }, unit);
}

async function onwards({ client, property }) {
  const correct = linkButton("Correct a sample", "samples");
  if (client) return [guidance(await getOrder()), h(".row", linkButton("See the results", "results"), correct)];
  const canTrain = property?.labeled >= FEWEST_LABELS;
  const next = canTrain ? linkButton("Train a model", "train") : linkButton("Choose samples to analyse", "suggest");
  return h(".row", nextStep("Explore the data", "explore"), next, correct);
}

async function stored(report, dataset) {
  const { route, client } = dataset;
  const unitless = client ? [] : report.ranges.filter(({ unit }) => !unit).slice(0, UNITS_ASKED); // an order has its models' units
  const offer = h(".stack");
  if (report.grouping_offer) {
    const regrouped = () => open().then(() => put(offer, notice("The scans are grouped.")));
    const regroup = () => askToRegroup(route, Object.values(report.grouping_offer.samples).flat(), regrouped);
    put(offer, groupingOffer(report.grouping_offer, h(".row", button("Group them…", regroup))));
  }
  return card(
    { title: "Added" },
    notice(
      `Stored ${counted(report.scans_added, "scan")} and ${counted(report.values.added + report.values.replaced, "reference value")}.`,
    ),
    offer,
    unitless.length > 0 && h("p.quiet", "State any unit that the files left out. A pH needs none."),
    unitless.map((range) => unitForm(route, range)),
    await onwards(dataset),
    disclosure("Details", findings(report)),
  );
}

export default async function addData() {
  const { route, client } = await open();
  const outcome = h(".stack");
  const needs = h(".stack", client && (await getOrder().then(guidance, () => null))); // an order in trouble still takes files
  const join = choice(
    labelOf("join_near_matches"),
    [
      ["", "no"],
      ["true", "yes"],
    ],
    { help: "Ids that differ only in letter case, spaces, leading zeros or a file's suffix." },
  );
  const options = readOptions(group({ join_near_matches: join, existing: existingChoice() }));
  const remembered = rememberedMappings();
  const zone = dropzone("Drop scans, lab sheets or a whole folder here", ADVICE, rehearse);
  // This route takes any mix of scans and sheets.
  const send = (fields) => sendFiles(`${route}/references`, zone, options, fields);

  async function confirmed() {
    const report = await send();
    const dataset = await open();
    zone.clear();
    put(needs);
    remembered.refresh();
    await fill(outcome, () => stored(report, dataset));
  }

  async function refused(error) {
    if (!(error instanceof Refusal)) throw error;
    return [problem(...error.causes), await mappingCard(zone, options, { causes: error.causes })];
  }

  function preview(report) {
    const canJoin = report.unmatched.some((row) => row.near_matches.length && !row.ambiguous);
    const tools = [
      canJoin && button("Join the similar ids", () => options.choose("join_near_matches", "true")),
      action("Confirm and add", confirmed, "primary"),
    ];
    const offer = report.grouping_offer;
    const remedy = offer?.by_upload
      ? h(".row", button("Group them as replicates", () => options.choose("replicates", "prefix")))
      : h("p", "You can group them once these files are added.");
    const isResent = report.scans_repeated > 0 && options.read().replicates;
    return card(
      { title: "Check how the files were read", help: "Nothing is stored yet.", tools },
      offer && groupingOffer(offer, remedy),
      isResent && h(".row", linkButton("Regroup the stored scans", "samples")),
      tableViews(report.tables, options),
      findings(report),
    );
  }

  function rehearse() {
    put(outcome, zone.files.size > 0 && notice(`Reading ${counted(zone.files.size, "file")}…`));
    fill(outcome, () => (zone.files.size ? send({ dry_run: true }).then(preview, refused) : null));
  }

  options.addEventListener("change", rehearse);
  return [needs, card({}, zone), outcome, card({}, options, remembered)];
}
