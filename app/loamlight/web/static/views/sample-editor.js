// One sample, with every way to correct it.

import { get, patch, path, remove } from "../api.js";
import { counted, setting } from "../format.js";
import { badge, caution, dialog, disclosure, downloadLink, h, notice, put } from "../ui/dom.js";
import { check, choice, group, text } from "../ui/fields.js";
import { confirmedAction, form, region } from "../ui/regions.js";
import { column, table } from "../ui/tables.js";
import { labelOf } from "../wording.js";
import { existingChoice } from "./reading.js";
import { exclusion, scansPlot } from "./sample.js";
import { valuesSection } from "./sample-values.js";

const routeOf = (route, id) => route + path`/samples/${id}`;
const plainForm = (submit, act, ...children) => form({ submit, act, style: "plain" }, children);

function scansSection({ route }, { sample_id: id, scans, replicates, history }, changed) {
  // A sample without scans or values is no more.
  const afterwards = scans.length > 1 || history.length > 0 ? id : null;
  const drop = (scan) => remove(`${route}/scans/${scan.id}`).then(() => changed(afterwards, `The scan ${scan.name} is removed.`));
  const columns = [
    column("Scan", ({ name, warnings, metadata }) => [
      name,
      replicates?.disagreeing.includes(name) && [" ", badge("outlier"), h("small", "It disagrees with the others.")],
      [...warnings, setting(metadata)].filter(Boolean).map((remark) => h("small", remark)),
    ]),
    column("File", ({ file_id: file, file_name: name }) =>
      file ? downloadLink(name, `${route}/files/${file}`) : (name ?? "Sent as JSON"),
    ),
    column("Action", (scan) => confirmedAction("Remove…", `Remove the scan ${scan.name}? This cannot be undone.`, () => drop(scan))),
  ];
  const scan = choice(
    "Scan",
    scans.map((entry) => [entry.id, entry.name]),
  );
  const owner = text("Belongs to sample", { required: true });
  async function move() {
    await patch(`${route}/scans/${scan.read()}`, { sample_id: owner.read() });
    await changed(afterwards ?? owner.read(), `The scan now belongs to ${owner.read()}.`);
  }
  return [
    table(columns, scans, { limit: 10 }),
    disclosure("Give a scan to another sample", plainForm("Move the scan", move, h(".fields", scan, owner))),
  ];
}

function renaming({ route }, { sample_id: id, scans }, changed) {
  const isWaiting = !scans.length;
  const fields = group({
    sample_id: text(isWaiting ? "Id of the scanned sample" : "New id", { required: true }),
    existing: existingChoice(),
    ...(!isWaiting && { merge: check(labelOf("merge")) }),
  });
  async function act() {
    const { sample_id: now, scans: held } = await patch(routeOf(route, id), fields.read());
    await changed(now, `${id} is now ${now}.`, held.length ? [] : ["No scan has this id either, so the values wait."]);
  }
  if (!isWaiting) return disclosure("Rename, or merge with another sample", plainForm("Rename", act, fields));
  return [caution("These values wait for a scan with this id."), plainForm("Give them to that sample", act, fields)];
}

function metadataSection({ route }, { sample_id: id, metadata }, changed) {
  const cells = Object.entries(metadata).map(([name, value]) => [name, text(name, { value })]);
  const [heading, cell] = [text("New column", { placeholder: "such as site" }), text("Its value")];
  async function act() {
    const entries = [...cells, ...(heading.read() ? [[heading.read(), cell]] : [])];
    const typed = entries.map(([name, control]) => [name, control.read() ?? null]);
    // Only what was changed here is sent, since someone else may have changed the rest.
    await patch(routeOf(route, id), { metadata: Object.fromEntries(typed.filter(([name, cell]) => cell !== metadata[name])) });
    await changed(id, "The metadata is saved.");
  }
  const controls = [h(".fields", cells.map(([, control]) => control)), h(".fields", heading, cell)];
  return disclosure("Metadata", h("p.quiet", "An emptied cell is removed."), plainForm("Save the metadata", act, controls));
}

function removal({ route }, { sample_id: id, scans }, changed) {
  const question = `Remove ${id} with ${counted(scans.length, "scan")} and all its values? This cannot be undone.`;
  return confirmedAction("Remove the sample…", question, () => remove(routeOf(route, id)).then(() => changed(null)));
}

export function editSample(dataset, id, onChange) {
  const said = h(".stack");

  /** `now` is the id to go on with, or null if the sample is gone. */
  async function changed(now, news, notes = []) {
    if (now === null) box.close();
    else {
      id = box.ariaLabel = box.querySelector("h2").textContent = now;
      await view.refresh();
      put(said, news && notice(news), caution(...notes));
      said.scrollIntoView({ block: "nearest" });
    }
    await onChange();
  }

  const view = region(async () => {
    const sample = await get(routeOf(dataset.route, id));
    const part = (build) => build(dataset, sample, changed);
    const joined = sample.joined_ids.length > 0 && h("p.quiet", `Earlier ids: ${sample.joined_ids.join(", ")}`);
    if (!sample.scans.length) return [joined, [renaming, valuesSection, metadataSection, removal].map(part)];
    return [
      joined,
      scansPlot(sample),
      [scansSection, valuesSection, renaming, metadataSection].map(part),
      exclusion(dataset.route, sample, { onChange: () => changed(id) }),
      part(removal),
    ];
  });
  const box = dialog(id, said, view);
}
