import { counted, figure, whole } from "../format.js";
import { card, caution, disclosure, h, linkButton, nextStep, notice, put, tiles } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { choice, group } from "../ui/fields.js";
import { action, fill } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { FEWEST_LABELS, openDataset } from "../views/dataset.js";
import { readOptions, sendFiles, sourcesTable } from "../views/reading.js";

const ADVICE =
  "ASD, Spectral Evolution, SVC, OPUS and ENVI files, CSV and Excel tables, or a zip of them. Nothing is stored until you confirm.";

function resemblance({ near_matches: near, ambiguous, predicted }) {
  if (!near.length && predicted) return "None, but it was predicted, so its values check that model.";
  if (!near.length) return "None. Its values wait for a scan with this id.";
  return near.join(", ") + (ambiguous ? " (ambiguous, so it cannot be joined)" : "");
}

function findings(report) {
  const { values, unmatched, properties, metadata_columns: metadata } = report;
  const joined = Object.entries(report.joined);
  const disagreeing = report.replicates.filter((sample) => sample.disagreeing.length);
  const section = (title, rows, columns) => rows.length > 0 && [h("h3", title), table(columns, rows, { limit: 10 })];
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
        properties.join(", ") + (values.replaced ? `; ${values.replaced} replace old ones` : ""),
      ],
      ["Matched to a scan", whole(report.matched)],
      ["Not matched", whole(unmatched.length)],
    ),
    sourcesTable(report.read),
    metadata.length > 0 && h("p.quiet", `Kept as metadata: ${metadata.join(", ")}.`),
    caution(...report.notes),
    section("Lab results without a scan", unmatched, [
      column("Id in the sheet", (row) => row.sample_id),
      column("Similar scanned ids", resemblance),
    ]),
    section("Joined although their ids differ", joined, [
      column("Id in the sheet", ([id]) => id),
      column("Scanned sample", ([, id]) => id),
    ]),
    section("Replicates that disagree", disagreeing, [
      column("Sample", (row) => row.sample_id),
      column("Scans that stand apart", (row) => row.disagreeing.join(", ")),
      numberColumn("Spread", ({ spread, absorbance_spread: other }) =>
        other === null ? `${figure(spread)} in reflectance` : `${figure(other)} in absorbance`,
      ),
    ]),
  ];
}

function stored(report, { property }) {
  const canTrain = property?.labeled >= FEWEST_LABELS;
  return card(
    { title: "Added" },
    notice(
      `Stored ${counted(report.scans_added, "scan")} and ${counted(report.values.added + report.values.replaced, "reference value")}.`,
    ),
    h(
      ".row",
      nextStep("Explore the data", "explore"),
      canTrain ? linkButton("Train a model", "train") : linkButton("Choose samples to analyse", "suggest"),
    ),
    disclosure("Details", findings(report)),
  );
}

export default async function addData() {
  const open = () => openDataset({ byProperty: false });
  const { route } = await open();
  const outcome = h(".stack");
  const join = choice(
    "Join near matches",
    [
      ["", "no"],
      ["true", "yes"],
    ],
    { help: "Ids that differ only in letter case, spaces or leading zeros." },
  );
  const existing = choice(
    "Existing",
    [
      ["", "refuse"],
      ["replace", "replace"],
      ["duplicate", "duplicate"],
    ],
    {
      help: "A second, different value for a sample is refused, replaces the first, or is averaged with it as a duplicate analysis.",
    },
  );
  const options = readOptions(group({ join_near_matches: join, existing }));
  const zone = dropzone("Drop scans, lab sheets or a whole folder here", ADVICE, rehearse);
  // This route takes any mix of scans and sheets.
  const send = (fields) => sendFiles(`${route}/references`, zone, options, fields);

  async function confirmed() {
    const report = await send();
    const dataset = await open();
    zone.clear();
    await fill(outcome, () => stored(report, dataset));
  }

  function joinNearMatches() {
    join.control.value = "true";
    rehearse();
  }

  function rehearse() {
    put(outcome, zone.files.size > 0 && notice(`Reading ${counted(zone.files.size, "file")}…`));
    fill(outcome, async () => {
      if (!zone.files.size) return null;
      const report = await send({ dry_run: true });
      const canJoin = report.unmatched.some((row) => row.near_matches.length && !row.ambiguous);
      const tools = [
        canJoin && action("Join the similar ids", joinNearMatches),
        action("Confirm and add", confirmed, "primary"),
      ];
      return card({ title: "Check how the files were read", help: "Nothing is stored yet.", tools }, findings(report));
    });
  }

  options.addEventListener("change", rehearse);
  return [card({}, zone), outcome, card({}, options)];
}
