// Numbers as people type them, with a decimal point or a decimal comma.

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
// 1,500 may be one and a half, fifteen hundred, or two numbers.
const AMBIGUOUS = /^[-+]?[1-9]\d*,\d{3,}$/;

/** What is not a number stays as it was typed, so that the service can name the fault. */
export const numeric = (text) => (NUMBER.test(text) && !AMBIGUOUS.test(text) ? Number(text.replace(",", ".")) : text);

/** A comma parts numbers only if a space follows it. */
const items = (text) => text.split(/,?\s+|;|,$/).filter(Boolean);
export const numericList = (text) => items(text).map(numeric);

/** Why the text cannot be used, or "". */
export function numberFault(text, { min, max, step } = {}) {
  const value = numeric(text);
  if (AMBIGUOUS.test(text)) return `Write ${text.replace(",", ".")} or ${text.replace(",", "")}, whichever you mean.`;
  if (!Number.isFinite(value)) return "Write a number, such as 1.5 or 1,5.";
  if (step === 1 && !Number.isInteger(value)) return "Write a whole number.";
  if (min != null && value < min) return `It must be ${min} or more.`;
  return max != null && value > max ? `It must be ${max} or less.` : "";
}

export function listFault(text) {
  const wrong = items(text).find((item) => numberFault(item));
  return wrong ? `${wrong} is not clear. Put a space between numbers, as in 1.5 3 or 1,5 3.` : "";
}
