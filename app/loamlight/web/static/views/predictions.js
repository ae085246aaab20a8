// Predictions as a table, and as files.

import { address, path } from "../api.js";
import { fixed, moment, NONE, phrase, whole, withUnit } from "../format.js";
import { badge, card, caution, disclosure, csvDownload, download, downloadLink, h, put, tiles } from "../ui/dom.js";
import { check, choice } from "../ui/fields.js";
import { column, numberColumn, pagedTable, pageOf } from "../ui/tables.js";
import { sourcesTable } from "./reading.js";

const MOST_CHOICES = 50;

export const interval = ({ lower, upper }, decimals) =>
  lower === null ? NONE : `${fixed(lower, decimals)} to ${fixed(upper, decimals)}`;
export const levelName = (level) => `${Number((100 * level).toFixed(2))}%`;

export function classOf(row) {
  const chances = Object.entries(row.class_probabilities ?? {}).filter(([, chance]) => chance >= 0.05);
  return [row.class ?? row.texture_class ?? NONE, h("small", chances.map(([name, chance]) => `${Math.round(100 * chance)}% ${name}`).join(", "))];
}

export const sampleColumn = column("Sample", (row) => [row.sample_id, h("small", Object.values(row.metadata).join(" · "))]);
const scansColumn = ({ run_id }) =>
  column("Scans", ({ sample_id, scans, files }) => {
    const file = (sha256) => address(path`/v1/scans/${sha256}`, { sample_id, run_id, format: "csv", bom: true });
    return [scans.map((sha256, index) => [downloadLink(`Scan ${index + 1}`, file(sha256)), " "]), h("small", files.join(", "))];
  });
export const statusColumn = column("Status", (row) => badge(row.status));
export const flagsColumn = column("Flags", (row) =>
  row.flags.map((flag) => h("div", phrase(flag), h("small", row.explanations[flag]))),
);

export const exports = (route, filter) =>
  Object.entries({ long: "CSV", xlsx: "Excel" }).map(([format, name]) =>
    download(`Download ${name}`, address(route, { ...filter, format })),
  );

/** `as` gives the address of a format. */
export const senaiteFiles = (as) => [
  download("SENAITE import file", as("senaite")),
  csvDownload("Samples left out or redone", as("senaite_omitted")),
  csvDownload("Its units", as("senaite_units")),
];

export function batchCard(batch) {
  const { predictions, decimals } = batch;
  const route = path`/v1/predictions/${batch.id}`;
  const having = (status) => whole(predictions.filter((row) => row.status === status).length);
  const doubtful = predictions.filter((row) => row.status !== "ok");
  const onlyDoubtful = check("Show only those that need attention");
  const rows = pagedTable(
    [
      sampleColumn,
      numberColumn(withUnit(batch.label ?? batch.property, batch.unit), (row) => h("strong", fixed(row.value, decimals))),
      numberColumn(`${levelName(batch.level)} interval`, (row) => [
        interval(row, decimals),
        row.known_group && h("small", "for a known group"),
      ]),
      predictions.some((row) => row.class ?? row.texture_class) && column("Class", classOf),
      statusColumn,
      flagsColumn,
      scansColumn(batch),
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
  );
}

/** The downloads of the whole run that a batch belongs to, for everyone or for the samples with one detail. */
export function runCard({ run_id, predictions }) {
  const details = predictions.flatMap((row) => Object.entries(row.metadata));
  const shared = [...Map.groupBy(details, ([name]) => name)]
    .map(([name, pairs]) => [name, [...new Set(pairs.map(([, value]) => value))]])
    .filter(([, values]) => values.length > 1 && values.length <= MOST_CHOICES)
    .flatMap(([name, values]) => values.map((value) => [`${name}=${value}`, `${name}: ${value}`]));
  const whose = choice("Samples", [["", "All"], ...shared]);
  const links = h(".row");
  function offer() {
    const as = (format) => address("/v1/predictions", { run_id, format, metadata: whose.read() });
    put(links, download("Table of all properties", as("wide")), senaiteFiles(as));
  }
  whose.addEventListener("change", offer);
  offer();
  const help = "For a report that goes to a client, place an order.";
  return card({ title: "The whole run", help }, shared.length > 0 && h(".fields", whose), links);
}
