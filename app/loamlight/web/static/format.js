import { vocabulary } from "./context.js";

export const NONE = "–";

const threeDigits = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const sixDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: false });
const moments = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const whole = (value) => Math.round(value).toLocaleString("en");
export const exact = (value) => (value == null ? NONE : sixDigits.format(value));
export const fixed = (value, decimals) => value?.toFixed(decimals) ?? NONE;
export const percent = (value) => (value == null ? NONE : `${value.toFixed(1)}%`);
export const fileSize = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`);
export const moment = (text) => moments.format(new Date(text));
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const phrase = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const withUnit = (title, unit) => `${title} (${unit ?? "unit not stated"})`;
export const amount = (value, unit) => `${figure(value)} ${unit ?? ""}`.trim();
export const methodName = (method) => vocabulary.methods[method]?.label ?? method;
export const rating = ({ rpd_category: category }) =>
  category ? `${category}, ${vocabulary.categories[category]}` : NONE;

export function figure(value) {
  if (value == null) return NONE;
  if (value === 0 || Math.abs(value) >= 1000) return whole(value);
  return Math.abs(value) < 1e-4 ? value.toExponential(1) : threeDigits.format(value);
}

/** A parameter's JSON value as a phrase. */
export function setting(value) {
  if (Array.isArray(value)) return value.map(setting).join("; ");
  if (typeof value === "number") return exact(value);
  if (typeof value !== "object" || value === null) return String(value);
  const given = Object.entries(value).filter(([, part]) => part !== null && part !== false && part.length !== 0);
  return given.map(([name, part]) => `${name.replaceAll("_", " ")} ${setting(part)}`).join(", ");
}

export function recipeName(recipe) {
  if (recipe === null) return "The method's own";
  if (typeof recipe === "string") return phrase(recipe);
  const steps = recipe.map(({ step, reference: _, ...rest }) => {
    const { label } = vocabulary.steps[step];
    return setting(rest) ? `${label} (${setting(rest)})` : label;
  });
  return steps.join(" → ") || "Plain reflectance";
}
