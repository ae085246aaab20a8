// How files are read: the options that a refusal may ask for, and the account of what was found.

import { vocabulary } from "../context.js";
import { NONE, whole } from "../format.js";
import { disclosure } from "../ui/dom.js";
import { described } from "../ui/fields.js";
import { column, numberColumn, table } from "../ui/tables.js";

/** `more` is a group of further fields. `opening(request)` unfolds the options if the request is refused. */
export function readOptions(more) {
  const fields = described(vocabulary.readOptions, { unset: "automatic" });
  const element = disclosure("Reading options", more, fields);
  const opening = (request) =>
    request.catch((refusal) => {
      element.open = true;
      throw refusal;
    });
  return Object.assign(element, { opening, read: () => ({ ...fields.read(), ...more?.read() }) });
}

export const sourcesTable = (sources) =>
  table(
    [
      column("File", ({ first_file: first, files }) => (files > 1 ? `${first} and ${whole(files - 1)} more` : first)),
      column("Read as", (source) => source.format),
      column("Quantity", (source) => source.quantity ?? NONE),
      column("Wavelengths", (source) => source.range ?? NONE),
      numberColumn("Bands", (source) => (source.bands ? whole(source.bands) : NONE)),
      numberColumn("Scans", (source) => whole(source.scans)),
    ],
    sources,
  );
