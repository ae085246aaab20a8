// The recipe editor. It reads as a preset's name, a list of steps, or undefined for the method's own.

import { bandsOf } from "../bands.js";
import { vocabulary } from "../context.js";
import { phrase } from "../format.js";
import { button, h, put } from "../ui/dom.js";
import { choice, described } from "../ui/fields.js";

const STARTING_VALUES = {
  nm: {
    trim: { start: 400, end: 2450 },
    mask: { start: 1790, end: 1980 },
    resample: { spacing: 10 },
    fractional_derivative: { order: 1 },
  },
  "cm-1": {
    trim: { start: 4000, end: 600, unit: "cm-1" },
    mask: { start: 2390, end: 2280, unit: "cm-1" },
    resample: { spacing: 8, unit: "cm-1" },
    fractional_derivative: { order: 1 },
    continuum_removal: { unit: "cm-1" },
    detrend: { unit: "cm-1" },
  },
};

const RECIPES = { plain: [], absorbance: [{ step: "absorbance" }] };

/** The named recipes that suit a data set, as options. The studies' presets are all for VIS-NIR. */
export function presetsFor(dataset) {
  const plain = ["plain", "Plain reflectance"];
  if (bandsOf(dataset).unit !== "nm") return [["absorbance", "Absorbance"], plain];
  return [plain, ...Object.keys(vocabulary.presets).map((name) => [name, phrase(name)])];
}

/** What to send for one of those options. */
export const recipeNamed = (name) => RECIPES[name] ?? name;

/** `unset` names the option of giving no recipe, where that is one. It emits `change` on every edit. */
export function recipeEditor({ dataset, label = "Recipe", unset, value } = {}) {
  const options = [unset && ["", unset], ...presetsFor(dataset), ["custom", "Your own steps"]];
  const preset = choice(label, options.filter(Boolean), { value, name: "recipe" });
  const kinds = Object.entries(vocabulary.steps).map(([name, step]) => [name, step.label]);
  const kind = choice("Step to add", kinds, { value: "trim", onchange: (event) => event.stopPropagation() });
  const steps = h(".stack.recipe", { "data-list": true, onchange: () => (preset.control.value = "custom") });
  const edited = () => steps.dispatchEvent(new Event("change", { bubbles: true }));

  function stepEditor({ step, ...values }) {
    const { label: name, help, fields } = vocabulary.steps[step];
    const controls = described(fields, { values });
    function tool(sign, purpose, change) {
      function onclick({ target }) {
        change();
        (target.isConnected ? target : kind.control).focus();
        edited();
      }
      return button(sign, onclick, { "aria-label": `${purpose}: ${name}`, title: purpose });
    }
    const tools = [
      tool("↑", "Move up", () => element.previousSibling?.before(element)),
      tool("✕", "Remove", () => element.remove()),
    ];
    const element = h(".step", h("header", h("h3", { title: help }, name), tools), controls);
    return Object.assign(element, { read: () => ({ step, ...controls.read() }) });
  }

  function add() {
    steps.append(stepEditor({ step: kind.read(), ...STARTING_VALUES[bandsOf(dataset).unit][kind.read()] }));
    edited();
  }

  function read() {
    return preset.read() === "custom" ? [...steps.children].map((step) => step.read()) : recipeNamed(preset.read());
  }

  preset.addEventListener("change", () => put(steps, stepsOf(read()).map(stepEditor)));
  put(steps, stepsOf(read()).map(stepEditor));
  return Object.assign(h(".stack.recipe", preset, steps, h(".row", kind, button("Add", add))), { read });
}

export const stepsOf = (recipe) => (Array.isArray(recipe) ? recipe : (vocabulary.presets[recipe] ?? []));

/** The title of the axis of what a recipe gives, for a reply with a `region`. */
export function quantityAfter(recipe, owner) {
  const spaced = stepsOf(recipe).findLast(({ step }) => step === "resample");
  const usual = bandsOf(owner).unit === "nm" || (spaced && !spaced.unit) ? "nm" : "cm-1";
  const after = (quantity, { step, order, derivative, unit = usual }) =>
    ({
      absorbance: "Absorbance, log₁₀(1/R)",
      continuum_removal: "Continuum-removed reflectance (ratio)",
      snv: "Standard normal variate (SD)",
      detrend: `${quantity}, detrended`,
      fractional_derivative: order && `${quantity}, derivative of order ${order}`,
      savgol: derivative && `${quantity}, derivative ${derivative} per ${unit}`,
    })[step] || quantity;
  return stepsOf(recipe).reduce(after, "Reflectance (fraction)");
}
