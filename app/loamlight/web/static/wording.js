// The service speaks to programs, in the API's field names. Here its messages get the words that are on screen.

import { vocabulary } from "./context.js";
import { phrase } from "./format.js";

const labels = new Map([
  ...vocabulary.readOptions.map(({ name }) => [name, phrase(name)]),
  ...Object.entries(vocabulary.fields),
]);

export const labelOf = (name) => labels.get(name) ?? phrase(name);
/** Messages then call the field `name` by this label. */
export const learnLabel = (name, label) => labels.set(name, label);
export const optionName = (value) => ({ true: "yes", false: "no" })[value] ?? value;

// A validator's fault is "path.to.field: message".
const FAULT = /^(.+?): ((?:Input|List|Tuple|Set|Dictionary|String|Value|URL|Field|Extra|Unable|Assertion) .*)$/s;
const VERDICT = /^(\w+ (should|required|error,|failed,|inputs|tag|to (parse|extract))|URL scheme)/;
const PLAINLY = [
  [/^(?:Value error|Assertion failed), (.*?)\.*$/s, "$1"],
  [/^Field required.*/, "fill it in"],
  [/.* at least 1 item.*/, "choose at least one"],
  [/.* at (least|most) (\d+) items?.*/, "give at $1 $2"],
  [/.* at (least|most) (\d+) (characters?).*/, "use at $1 $2 $3"],
  [/.* greater than or equal to (.*)\.$/, "it must be $1 or more"],
  [/.* less than or equal to (.*)\.$/, "it must be $1 or less"],
  [/.* greater than (.*)\.$/, "it must be above $1"],
  [/.* less than (.*)\.$/, "it must be below $1"],
  [/.* valid integer.*/, "write a whole number"],
  [/.* (valid|finite) number.*/, "write a number, such as 1.5 or 1,5"],
  [/.*URL.*/, "write an address that starts with http:// or https://"],
  [/^Input should be ('.*')\.$/, "use $1"],
  [/.*/s, "this cannot be used as it is written"],
];

const isName = (part) => /^[a-z]\w*$/i.test(part);

/** The field that a validator's fault is about, with the fault in plain words; null for any other text. */
function faultIn(text) {
  const [, place, message] = text.match(FAULT) ?? [];
  if (!place || !VERDICT.test(message)) return null;
  // The path also names positions in lists, and each form that a field of several forms was tried as.
  const parts = place.replace(/\[.*\]/, "[]").split(".");
  const name = parts.findLast((part) => isName(part) && !["int", "float", "str", "bool"].includes(part)) ?? "entry";
  const [pattern, plain] = PLAINLY.find(([own]) => own.test(message));
  return { name, parts, advice: message.replace(pattern, plain) };
}

export const faultyFields = (texts) => texts.flatMap((text) => faultIn(text)?.name ?? []);

function withLabels(text) {
  const known = (change) => (whole, name, value) => (labels.has(name) ? change(`“${labelOf(name)}”`, value) : whole);
  return text
    .replace(/`(\w+)`/g, (whole, name) => (name === "sample_id" ? whole : known((label) => label)(whole, name)))
    .replace(/\b([Ss])end (?=(\w+)=\w)/g, (whole, first, name) => (labels.has(name) ? `${first}et ` : whole))
    .replace(
      /(?<= )(\w+)=([a-z]+)(?= )/g,
      known((label, value) => `${label} to “${optionName(value)}”`),
    );
}

/** Notes or problems as a user should read them. */
export function inWords(texts) {
  const faults = texts.map((text) => typeof text === "string" && faultIn(text));
  // Of a field's several forms, the one that came furthest is the one that was meant.
  const isPassed = ({ name, parts }) =>
    faults.some((other) => other && other.parts.includes(name) && other.parts.length > parts.length);
  const worded = texts.map((text, index) => {
    const fault = faults[index];
    if (!fault) return typeof text === "string" ? withLabels(text) : text;
    return isPassed(fault) ? null : `${fault.name === "body" ? "" : `${labelOf(fault.name)}: `}${withLabels(fault.advice)}.`;
  });
  return [...new Set(worded.filter(Boolean))];
}
