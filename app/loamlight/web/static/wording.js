// The service speaks to programs, in the API's field names. Here its messages get the words that are on screen.

import { vocabulary } from "./context.js";
import { phrase } from "./format.js";

const labels = new Map([
  ...Object.entries({ ...vocabulary.methods, ...vocabulary.steps }).map(([name, { label }]) => [name, label]),
  ...Object.entries(vocabulary.schemes),
  ...vocabulary.readOptions.map(({ name }) => [name, phrase(name)]),
  ...Object.entries(vocabulary.fields),
]);

export const labelOf = (name) => labels.get(name) ?? phrase(name);

// Each `name=value` that a form words otherwise, as [the field's label, the option's].
const settings = new Map([
  ["group_by=false", ["Keep together", "Only replicates"]],
  ["campaign=false", ["All samples are of one campaign", "yes"]],
  ["strata=false", ["Weigh every sample the same", "yes"]],
]);

/** Messages then call the field `name` by this label, and its values by the labels of its <option>s. */
export function learnLabel(name, label, options = []) {
  labels.set(name, label);
  for (const { value, text } of options) settings.set(`${name}=${value}`, [label, text]);
}

export const optionName = (value) => ({ true: "yes", false: "no" })[value] ?? value;

const say = (advice, ...codes) => codes.map((code) => [code, advice]);

// By pydantic's error type.
const ADVICE = new Map([
  ...say(({ error }) => error.replace(/\.$/, ""), "value_error", "assertion_error"),
  ...say(() => "fill it in", "missing", "string_too_short"),
  ...say(({ min_length: least }) => (least === "1" ? "choose at least one" : `give at least ${least}`), "too_short"),
  ...say(({ max_length: most }) => `give at most ${most}`, "too_long"),
  ...say(({ max_length: most }) => `use at most ${most} characters`, "string_too_long"),
  ...say(({ advice }) => advice, "string_pattern_mismatch"),
  ...say(({ ge }) => `it must be ${Number(ge)} or more`, "greater_than_equal"),
  ...say(({ le }) => `it must be ${Number(le)} or less`, "less_than_equal"),
  ...say(({ gt }) => `it must be above ${Number(gt)}`, "greater_than"),
  ...say(({ lt }) => `it must be below ${Number(lt)}`, "less_than"),
  ...say(() => "write a whole number", "int_type", "int_parsing", "int_from_float"),
  ...say(() => "write a number, such as 1.5 or 1,5", "float_type", "float_parsing", "finite_number"),
  ...say(() => "write an address that starts with http:// or https://", "url_parsing", "url_scheme"),
  ...say(({ expected }) => `use ${expected}`, "literal_error"),
]);

// A message marks a field as `name` or `block.name`, or with a value as `name=value`.
const MARKED = /`(?:[a-z]+\.)?(\w+)(?:=(\w+))?`/g;

const withLabels = (text) =>
  text.replace(MARKED, (_, name, value) => {
    const [label, option] = settings.get(`${name}=${value}`) ?? [labels.get(name) ?? name, optionName(value)];
    return value ? `“${label}” set to “${option}”` : `“${label}”`;
  });

/** The fields that a cause is about, the likeliest first. A path also holds positions, and the forms that were tried. */
export function fieldsOf({ text, values: { path, field } }) {
  const marked = [...text.matchAll(MARKED)].map(([, name]) => name);
  const isName = (part) => /^[a-z]\w*$/.test(part) && !["body", "query", "int", "float", "str", "bool"].includes(part);
  return path ? path.filter(isName).reverse() : [field, ...marked].filter(Boolean);
}

/** Of the forms that a field was tried as, the one that came furthest is the one that was meant. */
export function meant(causes) {
  const depth = (cause) => cause.values.path?.length;
  const isPassed = (cause) => causes.some((other) => depth(other) > depth(cause) && other.values.path.includes(fieldsOf(cause)[0]));
  return causes.filter((cause) => !isPassed(cause));
}

/** A cause as a user should read it. Beside its field, it needs no label. */
export function worded(cause, { beside = false } = {}) {
  if (!cause.values.path) return withLabels(cause.text);
  const advice = withLabels(ADVICE.get(cause.code)?.(cause.values) ?? "this cannot be used as it is written");
  const [name] = fieldsOf(cause);
  return name && !beside ? `${labelOf(name)}: ${advice}.` : `${advice[0].toUpperCase()}${advice.slice(1)}.`;
}

/** Each is a note, a refusal's cause or an element. */
export function inWords(messages) {
  const read = (message) => (typeof message === "string" ? withLabels(message) : message.values ? worded(message) : message);
  return [...new Set(messages.filter(Boolean).map(read))];
}
