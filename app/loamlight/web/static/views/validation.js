import { vocabulary } from "../context.js";
import { h } from "../ui/dom.js";
import { choice, dependent, group, lines, number, text } from "../ui/fields.js";

const SETTINGS = {
  k_fold: () => ({ folds: number("Folds", { placeholder: 10, min: 2, step: 1 }) }),
  kennard_stone: () => ({ fraction: number("Share for calibration", { placeholder: 0.8, min: 0, max: 1 }) }),
  holdout: () => ({ sample_ids: lines("Samples to hold out", { help: "One id a line" }) }),
};

const GROUPINGS = [
  ["", "The groups that matter"],
  ["column", "A column that I name"],
  ["none", "Only replicates"],
];

/** Reads as a job's `validation`. */
export function validationEditor(value = "k_fold") {
  const scheme = choice("Validation", Object.entries(vocabulary.schemes), { value });
  const settings = dependent(scheme, (name) => group(SETTINGS[name]?.() ?? {}));
  const grouping = choice("Keep together", GROUPINGS);
  const named = dependent(grouping, (how) =>
    group(how === "column" ? { group_by: text("Metadata column", { required: true, placeholder: "such as site" }) } : {}),
  );
  const groups = () => (grouping.read() === "none" ? { group_by: false } : named.read());
  const read = () => ({ scheme: scheme.read(), ...groups(), ...settings.read() });
  return Object.assign(h(".fields", scheme, settings, grouping, named), { read });
}
