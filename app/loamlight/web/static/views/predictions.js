// Predictions as a table, and as files.

import { address, path } from "../api.js";
import { fixed, moment, NONE, phrase, whole, withUnit } from "../format.js";
import { badge, card, caution, disclosure, download, h, tiles } from "../ui/dom.js";
import { check } from "../ui/fields.js";
import { column, numberColumn, pagedTable, pageOf } from "../ui/tables.js";
import { sourcesTable } from "./reading.js";

export const interval = ({ lower, upper }, decimals) =>
  lower === null ? NONE : `${fixed(lower, decimals)} to ${fixed(upper, decimals)}`;
export const levelName = (level) => `${Number((100 * level).toFixed(2))}%`;

export function classOf(row) {
  const chances = Object.entries(row.class_probabilities ?? {}).filter(([, chance]) => chance >= 0.05);
  return [row.class ?? NONE, h("small", chances.map(([name, chance]) => `${Math.round(100 * chance)}% ${name}`).join(", "))];
}

export const sampleColumn = column("Sample", (row) => row.sample_id);
export const statusColumn = column("Status", (row) => badge(row.status));
export const flagsColumn = column("Flags", (row) =>
  row.flags.map((flag) => h("div", phrase(flag), h("small", row.explanations[flag]))),
);

export const exports = (route, filter) =>
  Object.entries({ csv: "CSV", xlsx: "Excel" }).map(([format, name]) =>
    download(`Download ${name}`, address(route, { ...filter, format })),
  );

export function batchCard(batch) {
  const { predictions, decimals } = batch;
  const route = path`/v1/predictions/${batch.id}`;
  const having = (status) => whole(predictions.filter((row) => row.status === status).length);
  const doubtful = predictions.filter((row) => row.status !== "ok");
  const onlyDoubtful = check("Show only those that need attention");
  const rows = pagedTable(
    [
      sampleColumn,
      numberColumn(withUnit(batch.property, batch.unit), (row) => h("strong", fixed(row.value, decimals))),
      numberColumn(`${levelName(batch.level)} interval`, (row) => [
        interval(row, decimals),
        row.known_group && h("small", "for a known group"),
      ]),
      predictions.some((row) => row.class) && column("Class", classOf),
      statusColumn,
      flagsColumn,
    ],
    (window) => pageOf(onlyDoubtful.read() ? doubtful : predictions, window),
  );
  onlyDoubtful.addEventListener("change", rows.restart);
  return card(
    {
      title: `${batch.model}, version ${batch.version}`,
      help: `${moment(batch.created_at)} by ${batch.created_by}`,
      tools: exports(route),
    },
    tiles(
      ["OK", having("ok"), "Ready to report."],
      ["For review", having("review"), "A flag casts doubt on the value."],
      ["Rejected", having("rejected"), "No value is given. Scan again."],
    ),
    caution(...batch.notes),
    doubtful.length > 0 && onlyDoubtful,
    rows,
    disclosure("How the files were read", sourcesTable(batch.read)),
    disclosure(
      "Export for SENAITE",
      h(
        ".row",
        download("Import file", address(route, { format: "senaite" })),
        download("Samples it leaves out", address(route, { format: "senaite_omitted" })),
      ),
    ),
  );
}
