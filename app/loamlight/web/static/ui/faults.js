// A refusal's causes, each beside the field that it is about.

import { fieldsOf, worded } from "../wording.js";
import { h, problem } from "./dom.js";

const MOST_BESIDE = 2;

export function unfold(control) {
  for (let part = control; (part = part.parentElement?.closest("details"));) part.open = true;
}

/** The children of an element with `data-list` stand for the positions in a path. */
function fieldOf(form, cause) {
  const position = (item) => String([...item.parentElement.children].indexOf(item));
  const isOnPath = (item) => !item || cause.values.path?.includes(position(item));
  const fields = [...form.querySelectorAll("[data-name]")].filter((field) => !field.closest("[hidden]") && isOnPath(field.closest("[data-list] > *")));
  const named = (name) => fields.find((field) => field.dataset.name === name);
  return fieldsOf(cause).map(named).find(Boolean);
}

export function clearFaults(part) {
  for (const fault of part.querySelectorAll(".fault")) fault.remove();
  for (const control of part.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** Returns what is left to say below the form. A file's problems stay together there. */
export function showFaults(form, { causes }) {
  const rest = [];
  for (const cause of causes) {
    const field = fieldOf(form, cause);
    if (field) unfold(field);
    if (!field || cause.values.files || field.querySelectorAll(".fault").length >= MOST_BESIDE) {
      rest.push(cause);
      continue;
    }
    // A fault deeper in the path than this field keeps the name of its own part.
    const text = worded(cause, { beside: fieldsOf(cause)[0] === field.dataset.name });
    if (!field.textContent.includes(text)) field.append(h("small.fault", { role: "alert" }, text));
    field.querySelector("input, select, textarea")?.setAttribute("aria-invalid", "true");
    field.addEventListener("input", () => clearFaults(field), { once: true });
  }
  return problem(...(rest.length > 0 ? rest : ["This was refused. The reason is beside its field."]));
}
