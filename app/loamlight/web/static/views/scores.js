// A model's figures of merit.

import { vocabulary } from "../context.js";
import { amount, figure, fixed, rating, whole, withUnit } from "../format.js";
import { card, h, tiles } from "../ui/dom.js";
import { column, numberColumn, table } from "../ui/tables.js";

/** What to expect in service. Held-out samples can only worsen it. */
export const expected = ({ cross_validation: crossValidated, validation }) =>
  !crossValidated || validation?.rmse > crossValidated.rmse ? validation : crossValidated;

/** The scores that go with a version's expected error. An adjusted or unconfirmed one has none. */
export const standing = ({ metrics, adjustment, borrowed }) => (adjustment || borrowed?.unconfirmed_error ? {} : expected(metrics));

/** What a version's expected error rests on. */
export function evidence({ metrics, grouping, adjustment, borrowed }) {
  if (adjustment) return vocabulary.adjustments[adjustment.kind];
  if (borrowed?.unconfirmed_error) return "from the archive, unconfirmed";
  if (expected(metrics) === metrics.validation) return "on held-out samples";
  return grouping ? `on a new ${grouping.by}` : "at the same sites";
}

/** `version` is a version, or the result of training one. */
export function scoreTiles(version, unit) {
  const { metrics, grouping, adjustment } = version;
  const scores = expected(metrics);
  const tile = (name, value) => [vocabulary.scores[name].label, value, vocabulary.scores[name].help];
  const headline = [
    `RMSE ${evidence(version)}`,
    amount(version.expected_error ?? version.borrowed?.unconfirmed_error ?? scores.rmse, unit),
    "The typical error to expect from this version.",
  ];
  if (adjustment) return tiles(headline, ["Samples", whole(adjustment.samples), "Behind the adjustment."]);
  if (version.borrowed?.unconfirmed_error) return tiles(headline, ["Samples", whole(scores?.n ?? 0), "Too few to validate it."]);
  return tiles(
    headline,
    version.borrowed?.error_without && ["RMSE without borrowing", amount(version.borrowed.error_without, unit), "On the same folds."],
    metrics.within_groups && [
      `RMSE in a known ${grouping.by}`,
      amount(metrics.within_groups.rmse, unit),
      `For scans that name a ${grouping.by} it learned from.`,
    ],
    tile("r2", fixed(scores.r2, 2)),
    tile("rpiq", fixed(scores.rpiq, 2)),
    ["RPD", fixed(scores.rpd, 2), `Category ${rating(scores)}.`],
    ["Samples", whole(scores.n), grouping?.groups ? `In ${whole(grouping.groups)} groups.` : "None seen by its own fit."],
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

export const withinGroups = ({ metrics, grouping, adjustment }, unit) =>
  !adjustment && metrics.within_groups && h("small", `${amount(metrics.within_groups.rmse, unit)} in a known ${grouping.by}`);

export const wholesNote = (wholes) =>
  wholes.map(({ parts, total }) => h("p.quiet", `The estimates of ${parts.join(", ")} add up to ${total}, as their reference values do.`));
