// How files are read: the options that a refusal may ask for, and the account of what was found.

import { upload } from "../api.js";
import { vocabulary } from "../context.js";
import { NONE, whole } from "../format.js";
import { disclosure } from "../ui/dom.js";
import { described } from "../ui/fields.js";
import { column, numberColumn, table } from "../ui/tables.js";

/** `more` is a group of further fields. */
export function readOptions(more) {
  const fields = described(vocabulary.readOptions, { unset: "automatic" });
  const read = () => ({ ...fields.read(), ...more?.read() });
  return Object.assign(disclosure("Reading options", more, fields), { read });
}

/** Send a dropzone's files. A refusal brings out both remedies: an option, or leaving files out. */
export const sendFiles = (route, zone, options, fields) =>
  upload(route, zone.files, { ...options.read(), ...fields }).catch((refusal) => {
    options.open = true;
    zone.offerToLeaveOut(refusal.problems ?? []);
    throw refusal;
  });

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
