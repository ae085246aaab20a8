// A model's figures of merit.

import { vocabulary } from "../context.js";
import { amount, figure, fixed, rating, whole, withUnit } from "../format.js";
import { card, tiles } from "../ui/dom.js";
import { column, numberColumn, table } from "../ui/tables.js";

/** The best evidence of accuracy on new samples. */
export const honest = (metrics) => metrics.validation ?? metrics.cross_validation;
export const evidence = (metrics) => (metrics.validation ? "held-out" : "cross-validated");

export function scoreTiles(metrics, unit) {
  const scores = honest(metrics);
  const tile = (name, value) => [vocabulary.scores[name].label, value, vocabulary.scores[name].help];
  return tiles(
    tile("rmse", amount(scores.rmse, unit)),
    tile("r2", fixed(scores.r2, 2)),
    tile("rpiq", fixed(scores.rpiq, 2)),
    ["RPD", fixed(scores.rpd, 2), `Category ${rating(scores)}.`],
    ["Samples", whole(scores.n), metrics.validation ? "Held out of training altogether." : "Each cross-validated."],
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
      title: "Reference values that look mistyped",
      help: "They were used as they are. Correct them, and train again.",
    },
    table([column("Sample", (sample) => sample.sample_id), column("Why", (sample) => sample.explanation)], suspects),
  );
