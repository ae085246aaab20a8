// Form controls. Each is an element whose `read()` gives its value as the API takes it, or undefined if left empty.

import { phrase, setting } from "../format.js";
import { h } from "./dom.js";

let made = 0;

function field(label, control, help, parse = (text) => text) {
  control.id = `field-${++made}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const element = h(
    ".field",
    h("label", { for: control.id }, label),
    control,
    help && h("small", { id: `${control.id}-help` }, help),
  );
  return Object.assign(element, {
    control,
    read: () => (control.value.trim() ? parse(control.value.trim()) : undefined),
  });
}

/** What is not a number is sent as it was typed, so that the service can name the fault. */
export const numeric = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
const numericList = (text) =>
  text
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map(numeric);

export const text = (label, { help, parse, ...attributes } = {}) => field(label, h("input", attributes), help, parse);
export const number = (label, options) => text(label, { type: "number", step: "any", parse: Number, ...options });
export const numbers = (label, options) => text(label, { parse: numericList, ...options });

export function lines(label, { help, value = [] } = {}) {
  const split = (typed) =>
    typed
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  return field(label, h("textarea", { rows: 5 }, value.join("\n")), help, split);
}

/** `options` are [value, label] pairs. */
export function choice(label, options, { value, help, ...attributes } = {}) {
  const items = options.map(([own, name]) => h("option", { value: own, selected: own === value }, name));
  return field(label, h("select", attributes, items), help);
}

export function check(label, checked = false) {
  const control = h("input", { type: "checkbox", checked });
  return Object.assign(h("label.check", control, label), { read: () => control.checked });
}

export function checks(legend, options, chosen) {
  const boxes = options.map(([value, label]) => check(label, chosen.includes(value)));
  const read = () => options.filter((_, index) => boxes[index].read()).map(([value]) => value);
  return Object.assign(h("fieldset.row", h("legend", legend), boxes), { read });
}

/** Named controls side by side. It reads as an object of those that are filled in. */
export function group(controls) {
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
      const all = [["", placeholder], ...others.map((option) => [option, option])];
      return choice(phrase(name), all, { help, value: values[name] });
    }
    const parse = types[0] === "array" ? numericList : types[0] === "string" ? String : numeric;
    return text(phrase(name), { help, parse, placeholder, value: values[name] });
  }
  return group(Object.fromEntries(fields.map((own) => [own.name, control(own)])));
}

/** The controls that `build` makes for the option chosen in `chooser`. */
export function dependent(chooser, build) {
  const element = h(".stack");
  const rebuild = () => element.replaceChildren(build(chooser.read()));
  chooser.addEventListener("change", rebuild);
  rebuild();
  return Object.assign(element, { read: () => element.firstChild.read() });
}
