// Form controls. Each is an element whose `read()` gives its value as the API takes it, or undefined if left empty.
// One that has the API's `name` for it, as an option or from a `group`, shows the service's refusal beside itself.

import { setting } from "../format.js";
import { labelOf, learnLabel, optionName } from "../wording.js";
import { h } from "./dom.js";
import { listFault, numberFault, numeric, numericList } from "./numbers.js";

export { numeric };

let made = 0;

function field(label, control, help, parse = (text) => text) {
  control.id = `field-${++made}`;
  if (control.name) learnLabel(control.name, label, control.options);
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const element = h(
    ".field",
    { "data-name": control.name || null },
    h("label", { for: control.id }, label),
    control,
    help && h("small", { id: `${control.id}-help` }, help),
  );
  return Object.assign(element, {
    control,
    label,
    read: () => (control.value.trim() ? parse(control.value.trim()) : undefined),
  });
}

/** The browser then refuses to submit it while `faultOf` finds one. */
function checked(element, faultOf) {
  const { control } = element;
  const judge = () => control.setCustomValidity(control.value.trim() && faultOf(control.value.trim()));
  control.addEventListener("input", judge);
  return element;
}

export const text = (label, { help, parse, ...attributes } = {}) => field(label, h("input", attributes), help, parse);
export const numbers = (label, options) => checked(text(label, { parse: numericList, ...options }), listFault);

/** Not of type number, where a comma is dropped or refused by the browser's language. */
export function number(label, { min, max, step, ...options } = {}) {
  const element = text(label, { parse: numeric, inputmode: min >= 0 && "decimal", ...options });
  return checked(element, (typed) => numberFault(typed, { min, max, step }));
}

export const paragraph = (label, { help, value, ...attributes } = {}) =>
  field(label, h("textarea", { rows: 3, maxlength: 2000, ...attributes }, value), help);

export function lines(label, { help, value = [] } = {}) {
  const split = (typed) =>
    typed
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  return field(label, h("textarea", { rows: 5 }, value.join("\n")), help, split);
}

/** Each of the `options` is a [value, label] pair, or a name that is both. */
export function choice(label, options, { value, help, ...attributes } = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const items = pairs.map(([option, name]) => h("option", { value: option, selected: option === value }, name));
  return field(label, h("select", attributes, items), help);
}

export function check(label, checked = false) {
  const control = h("input", { type: "checkbox", checked });
  return Object.assign(h("label.check", control, label), { label, read: () => control.checked });
}

export function checks(legend, options, chosen, name) {
  if (name) learnLabel(name, legend);
  const boxes = options.map(([value, label]) => check(label, chosen.includes(value)));
  const read = () => options.filter((_, index) => boxes[index].read()).map(([value]) => value);
  return Object.assign(h("fieldset.row", { "data-name": name }, h("legend", legend), boxes), { label: legend, read });
}

/** Named controls side by side. It reads as an object of those that are filled in. */
export function group(controls) {
  for (const [name, control] of Object.entries(controls)) {
    control.dataset.name = name;
    if (typeof control.label === "string") learnLabel(name, control.label, control.control?.options);
  }
  const values = () => Object.entries(controls).map(([name, control]) => [name, control.read()]);
  const read = () => Object.fromEntries(values().filter(([, value]) => value !== undefined));
  return Object.assign(h(".fields", Object.values(controls)), { read });
}

/** Controls for fields that the server described. `unset` says what happens to one that has no usual value. */
export function described(fields, { values = {}, unset = "" } = {}) {
  function control({ name, types, choices, help, usual }) {
    const options = types.includes("boolean") ? ["true", "false"] : choices;
    const placeholder = usual === null ? unset : setting(usual);
    if (options) {
      const others = options.filter((option) => option !== usual);
      const all = [["", placeholder], ...others.map((option) => [option, optionName(option)])];
      return choice(labelOf(name), all, { help, value: values[name] });
    }
    if (types[0] === "array") return numbers(labelOf(name), { help, placeholder, value: values[name]?.join(" ") });
    const parse = types[0] === "string" ? String : numeric;
    return text(labelOf(name), { help, parse, placeholder, value: values[name] });
  }
  return group(Object.fromEntries(fields.map((entry) => [entry.name, control(entry)])));
}

/** The controls that `build` makes for the option chosen in `chooser`. */
export function dependent(chooser, build) {
  const element = h(".stack");
  const rebuild = () => element.replaceChildren(build(chooser.read()));
  chooser.addEventListener("change", rebuild);
  rebuild();
  return Object.assign(element, { read: () => element.firstChild.read() });
}
