import { vocabulary } from "../context.js";
import { h } from "../ui/dom.js";
import { choice, dependent, group, lines, number, text } from "../ui/fields.js";

const SETTINGS = {
  k_fold: () => ({ folds: number("Folds", { placeholder: 10, min: 2, step: 1 }) }),
  kennard_stone: () => ({ fraction: number("Share for calibration", { placeholder: 0.8, min: 0, max: 1 }) }),
  holdout: () => ({ sample_ids: lines("Samples to hold out", { help: "One id a line" }) }),
};

/** Reads as a job's `validation`. */
export function validationEditor(value = "k_fold") {
  const scheme = choice("Validation", Object.entries(vocabulary.schemes), { value });
  const settings = dependent(scheme, (name) => group(SETTINGS[name]?.() ?? {}));
  const together = text("Keep together by", { help: "A metadata column, such as site" });
  const read = () => ({ scheme: scheme.read(), group_by: together.read(), ...settings.read() });
  return Object.assign(h(".fields", scheme, settings, together), { read });
}
