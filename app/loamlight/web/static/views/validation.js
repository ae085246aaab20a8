import { vocabulary } from "../context.js";
import { counted, exact } from "../format.js";
import { h } from "../ui/dom.js";
import { choice, dependent, group, lines, number, text } from "../ui/fields.js";

const SETTINGS = {
  k_fold: () => ({
    folds: number("Folds", { placeholder: 10, min: 2, step: 1 }),
    seed: number("Seed", { placeholder: 0, min: 0, step: 1, help: "Another deals other folds." }),
    fold_by: text("Column of folds", { placeholder: "none", help: "Metadata that names each sample's fold" }),
  }),
  kennard_stone: () => ({ fraction: number("Share for calibration", { placeholder: 0.8, min: 0, max: 1 }) }),
  holdout: () => ({ sample_ids: lines("Samples to hold out", { help: "One id a line" }) }),
};

const GROUPINGS = [
  ["", "The groups that matter"],
  ["column", "A column that I name"],
  ["none", "Only replicates"],
];
const GROUPS_HELP = "Those that matter are the version before's, or else are found by measurement.";

/** Reads as a job's `validation`. */
export function validationEditor(value = "k_fold") {
  const scheme = choice("Validation", Object.entries(vocabulary.schemes), { value, name: "validation" });
  const settings = dependent(scheme, (name) => group(SETTINGS[name]?.() ?? {}));
  const grouping = choice("Keep together", GROUPINGS, { help: GROUPS_HELP });
  const named = dependent(grouping, (how) =>
    group(how === "column" ? { group_by: text("Column of groups", { required: true, placeholder: "such as site" }) } : {}),
  );
  const groups = () => (grouping.read() === "none" ? { group_by: false } : named.read());
  const read = () => ({ scheme: scheme.read(), ...groups(), ...settings.read() });
  return Object.assign(h(".stack", h(".fields", scheme, grouping, named), settings), { read });
}

/** A scheme with its settings, in words. */
export function validationName({ scheme, folds, seed, fold_by: column, fraction, leave_one_out: oneByOne }) {
  const parts = [
    vocabulary.schemes[scheme],
    column ? `the folds of the column ${column}` : folds && counted(folds, "fold"),
    seed && `seed ${seed}`,
    fraction && `${exact(100 * fraction)}% for calibration`,
    oneByOne && "cross-validated one by one",
  ];
  return parts.filter(Boolean).join(", ");
}
