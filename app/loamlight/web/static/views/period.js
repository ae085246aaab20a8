// A first and a last day, on the browser's own clock, as the API's `since` and `until`.

import { group, text } from "../ui/fields.js";

function midnight(day, daysLater) {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return start.getFullYear() > 1900 && start.getFullYear() < 9000 ? start.toISOString() : undefined; // as it is typed
}

export const dayFields = ({ from, to } = {}) => ({
  from: text("From", { type: "date", value: from }),
  to: text("To", { type: "date", value: to }),
});

export const asPeriod = ({ from, to, ...rest }) => ({
  ...rest,
  since: from && midnight(from, 0),
  until: to && midnight(to, 1),
});

export function periodFields() {
  const days = group(dayFields());
  const typed = days.read;
  return Object.assign(days, { read: () => asPeriod(typed()) });
}
