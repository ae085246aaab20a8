// How files are read: the options that a refusal may ask for, and the account of what was found.

import { upload } from "../api.js";
import { vocabulary } from "../context.js";
import { NONE, whole } from "../format.js";
import { disclosure, h, put } from "../ui/dom.js";
import { choice, described } from "../ui/fields.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { labelOf, optionName } from "../wording.js";

export const existingChoice = () =>
  choice(labelOf("existing"), [["", "refuse"], "keep", "replace", "duplicate"], {
    help: "Refuse it, keep the stored one, replace that, or average both as duplicate analyses.",
  });

/** `more` is a group of further fields. */
export function readOptions(more) {
  const fields = described(vocabulary.readOptions, { unset: "automatic" });
  const read = () => ({ ...fields.read(), ...more?.read() });
  // What was changed in the preview of the tables.
  const answers = { columns: new Map(), headerRows: new Map(), cells: [] };
  const inForce = h("span");
  const element = disclosure(["Reading options", inForce], more, fields);

  function summarise() {
    const chosen = Object.entries(read()).map(([name, value]) => `${labelOf(name)}: ${optionName(value)}`);
    put(inForce, chosen.length > 0 && ` (${chosen.join("; ")})`);
  }
  function choose(name, value) {
    element.querySelector(`[data-name="${name}"]`).control.value = value;
    element.dispatchEvent(new Event("change"));
  }
  function answer(change) {
    change(answers);
    element.dispatchEvent(new Event("change"));
  }
  function forgetAnswers() {
    Object.assign(answers, { columns: new Map(), headerRows: new Map(), cells: [] });
  }
  const hasAnswers = () => answers.columns.size + answers.headerRows.size + answers.cells.length > 0;
  /** The fields about reading alone, as a form sends them. */
  const readerFields = () => ({
    ...fields.read(),
    columns: JSON.stringify(Object.fromEntries(answers.columns)),
    header_row: JSON.stringify(Object.fromEntries(answers.headerRows)),
    cells: JSON.stringify(answers.cells),
  });
  function reset() {
    forgetAnswers();
    for (const control of element.querySelectorAll("input, select")) control.value = "";
    summarise();
  }
  element.addEventListener("change", summarise);
  return Object.assign(element, { read, fields: readerFields, choose, answer, hasAnswers, forgetAnswers, reset });
}

/** Send a dropzone's files. A refusal brings out both remedies: an option, or leaving files out. */
export function sendFiles(route, zone, options, fields) {
  // Options are about these files, and could silently misread the next.
  zone.addEventListener("cleared", options.reset);
  return upload(route, zone.files, { ...options.read(), ...options.fields(), ...fields }).catch((refusal) => {
    // The preview of the tables settles these by itself.
    options.open ||= !refusal.causes?.every(({ code, values }) => code === "unreadable_cell" || values.field === "columns");
    zone.offerToLeaveOut(refusal.causes ?? []);
    throw refusal;
  });
}

export const sourcesTable = (sources) =>
  table(
    [
      column("File", ({ first_file: first, files }) => (files > 1 ? `${first} and ${whole(files - 1)} more` : first)),
      column("Read as", (source) => source.format),
      column("Quantity", (source) => source.quantity ?? NONE),
      column("Range", (source) => source.range ?? NONE),
      numberColumn("Bands", (source) => (source.bands ? whole(source.bands) : NONE)),
      numberColumn("Scans", (source) => whole(source.scans)),
    ],
    sources,
  );
