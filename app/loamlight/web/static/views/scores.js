// A model's figures of merit.

import { vocabulary } from "../context.js";
import { amount, counted, figure, fixed, rating, whole, withUnit } from "../format.js";
import { card, h, tiles } from "../ui/dom.js";
import { column, numberColumn, table } from "../ui/tables.js";

const HELD_OUT = "on held-out samples";
const crossValidated = (grouping) => (grouping ? `on a new ${grouping.by}` : "at the same sites");

/** What to expect in service. Held-out samples can only worsen it. */
export const expected = ({ cross_validation: folded, validation }) =>
  !folded || validation?.rmse > folded.rmse ? validation : folded;

/** The scores that go with a version's expected error. An adjusted or unconfirmed one has none. */
export const standing = ({ metrics, adjustment, borrowed }) => (adjustment || borrowed?.unconfirmed_error ? {} : expected(metrics));

/** What a version's expected error rests on. */
function evidence({ metrics, grouping, adjustment, borrowed }) {
  if (adjustment) return vocabulary.adjustments[adjustment.kind];
  if (borrowed?.unconfirmed_error) return "from the archive, unconfirmed";
  return expected(metrics) === metrics.validation ? HELD_OUT : crossValidated(grouping);
}

/** The measured errors besides the expected one, each as [what it rests on, its scores]. */
function otherScores({ metrics, grouping }) {
  const all = [
    [crossValidated(grouping), metrics.cross_validation],
    [HELD_OUT, metrics.validation],
    [`in a known ${grouping?.by}`, metrics.within_groups],
  ];
  return all.filter(([, scores]) => scores && scores !== expected(metrics));
}

export const labeledCount = ({ cross_validation: folded, validation }) => (folded?.n ?? 0) + (validation?.n ?? 0);

/** `version` is a version, or the result of training one. */
export function scoreTiles(version, unit) {
  const { metrics, grouping, adjustment } = version;
  const scores = expected(metrics);
  const where = metrics.validation ? ` ${evidence(version)}` : "";
  const tile = (name, value) => [vocabulary.scores[name].label + where, value, vocabulary.scores[name].help];
  const headline = [
    `RMSE ${evidence(version)}`,
    amount(version.expected_error ?? version.borrowed?.unconfirmed_error ?? scores.rmse, unit),
    "The typical error to expect from this version.",
  ];
  if (adjustment) return tiles(headline, ["Samples", whole(adjustment.samples), "Behind the adjustment."]);
  if (version.borrowed?.unconfirmed_error) return tiles(headline, ["Samples", whole(scores?.n ?? 0), "Too few to validate it."]);
  const counts = [
    grouping?.groups && `In ${counted(grouping.groups, "group")}.`,
    metrics.validation && `${whole(metrics.validation.n)} held out.`,
  ];
  return tiles(
    headline,
    version.borrowed?.error_without && ["RMSE without borrowing", amount(version.borrowed.error_without, unit), "On the same folds."],
    ...otherScores(version).map(([where, other]) => [
      `RMSE ${where}`,
      amount(other.rmse, unit),
      other === metrics.within_groups
        ? `For scans that name a ${grouping.by} it learned from.`
        : `R² ${fixed(other.r2, 2)}, ${other === metrics.validation ? "on" : "in cross-validation of"} ${counted(other.n, "sample")}.`,
    ]),
    tile("r2", fixed(scores.r2, 2)),
    tile("rpiq", fixed(scores.rpiq, 2)),
    [`RPD${where}`, fixed(scores.rpd, 2), `Category ${rating(scores)}.`],
    ["Samples", whole(labeledCount(metrics)), counts.filter(Boolean).join(" ") || "None seen by its own fit."],
  );
}

/** Columns of the scores that `scoresOf` finds in a row. */
export const scoreColumns = (scoresOf, unit, suffix = "") => [
  numberColumn(withUnit(`RMSE${suffix}`, unit), (row) => figure(scoresOf(row)?.rmse)),
  ...["r2", "rpiq", "rpd"].map((name) =>
    numberColumn(vocabulary.scores[name].label, (row) => fixed(scoresOf(row)?.[name], 2)),
  ),
];

export const suspectsCard = (suspects) =>
  suspects.length > 0 &&
  card(
    {
      title: "Reference values to check",
      help: "They were used as they are. If one is wrong, correct it and train again.",
    },
    table([column("Sample", (sample) => sample.sample_id), column("Why", (sample) => sample.explanation)], suspects),
  );

export function confusionCard(confusion) {
  if (!confusion) return null;
  const rows = confusion.names.map((name, row) => ({ name, counts: confusion.counts[row] }));
  const called = confusion.names.map((name, at) => numberColumn(`Called ${name}`, (row) => whole(row.counts[at])));
  return card(
    { title: "Classes in cross-validation", help: "Each row is a true class, and shows what its samples were called." },
    table([column("True class", (row) => row.name), ...called], rows),
  );
}

/** Small lines for a table's cell: what a version's expected error rests on, and its other errors. */
export function errorNotes(version, unit) {
  const others = version.adjustment || version.borrowed?.unconfirmed_error ? [] : otherScores(version);
  return [evidence(version), ...others.map(([where, { rmse }]) => `${amount(rmse, unit)} ${where}`)].map((line) => h("small", line));
}

export const compositionsNote = (compositions) =>
  compositions.map(({ parts, total }) => h("p.quiet", `The estimates of ${parts.join(", ")} add up to ${total}, as their reference values do.`));
