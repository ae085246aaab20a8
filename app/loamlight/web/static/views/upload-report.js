// What an upload held, and what became of it.

import { counted, exact, figure, moment, NONE, whole } from "../format.js";
import { badge, caution, h, tiles } from "../ui/dom.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { sourcesTable } from "./reading.js";

const ODD_SHOWN = 5;

function resemblance({ near_matches: near, ambiguous, predicted }) {
  if (!near.length && predicted) return "None, but it was predicted, so its values check that model.";
  if (!near.length) return "None. Its values wait for a scan with this id.";
  return near.join(", ") + (ambiguous ? " (ambiguous, so it cannot be joined)" : "");
}

function oddValues({ odd }) {
  if (!odd.length) return NONE;
  const named = odd.slice(0, ODD_SHOWN).map(({ sample_id: id, value }) => `${id}: ${exact(value)}`);
  return [badge("review"), " ", named.join("; "), odd.length > ODD_SHOWN && ` and ${odd.length - ODD_SHOWN} more`];
}

const section = (title, rows, columns) =>
  rows.length > 0 && [h("h3", title), table(columns, rows, { limit: 10 })];

const sample = column("Sample", (row) => row.sample_id);

export function findings(report) {
  const { values, unmatched, metadata_columns: metadata } = report;
  const labels = new Map(report.ranges.map((range) => [range.property, range.label]));
  const property = column("Property", (row) => labels.get(row.property) ?? row.property);
  const disagreeing = report.replicates.filter((row) => row.disagreeing.length);
  return [
    tiles(
      ["New samples", whole(report.samples_added)],
      [
        "New scans",
        whole(report.scans_added),
        report.scans_repeated > 0 && `${whole(report.scans_repeated)} were there already`,
      ],
      [
        "Reference values",
        whole(values.added + values.replaced),
        [...labels.values()].join(", ") + (values.replaced ? `; ${counted(values.replaced, "replacement")}` : ""),
      ],
      ["Matched to a scan", whole(report.matched)],
      ["Not matched", whole(unmatched.length)],
    ),
    caution(...report.notes),
    section("Values in these files", report.ranges.toSorted((first, second) => second.odd.length - first.odd.length), [
      property,
      column("Unit", (row) => row.unit ?? "not stated"),
      numberColumn("Values", (row) => whole(row.count)),
      numberColumn("Lowest", (row) => exact(row.least)),
      numberColumn("Median", (row) => exact(row.median)),
      numberColumn("Highest", (row) => exact(row.most)),
      column("Odd values", oddValues),
    ]),
    section("Values that replace stored ones", report.replacements, [
      sample,
      property,
      numberColumn("Before", (row) => exact(row.before)),
      numberColumn("After", (row) => exact(row.after)),
    ]),
    section("Stored values that are kept", report.kept, [
      sample,
      property,
      numberColumn("Stored", (row) => (row.stored === null ? "withdrawn" : exact(row.stored))),
      numberColumn("In these files", (row) => exact(row.sent)),
    ]),
    section("Earlier values that join the new scans", report.waited, [
      sample,
      property,
      numberColumn("Value", (row) => exact(row.value)),
      column("Waiting since", (row) => moment(row.created_at)),
    ]),
    section("Lab results without a scan", unmatched, [
      column("Id in the sheet", (row) => row.sample_id),
      column("Similar scanned ids", resemblance),
    ]),
    section("Joined although their ids differ", Object.entries(report.joined), [
      column("Id in the sheet", ([id]) => id),
      column("Scanned sample", ([, id]) => id),
    ]),
    section("Replicates that disagree", disagreeing, [
      sample,
      column("Scans that stand apart", (row) => row.disagreeing.join(", ")),
      numberColumn("Spread", ({ spread, absorbance_spread: other }) =>
        other === null ? `${figure(spread)} in reflectance` : `${figure(other)} in absorbance`,
      ),
    ]),
    h("h3", "Files"),
    sourcesTable(report.read),
    metadata.length > 0 && h("p.quiet", `Kept as metadata: ${metadata.join(", ")}.`),
  ];
}
