// Parts of a page that wait for the service, and show its refusal in place.

import { Refusal } from "../api.js";
import { h, problem, put } from "./dom.js";
import { clearFaults, showFaults, unfold } from "./faults.js";

const latest = new WeakMap();

function explained(error, fields) {
  if (error instanceof Refusal) return fields ? showFaults(fields, error) : problem(...error.causes);
  console.error(error);
  return problem("This part of the page failed. Reload it; the browser's console has the cause.");
}

/** Show what `build` returns, unless a later call for the same element has begun meanwhile. `fields` show a refusal. */
export async function fill(element, build, fields) {
  const turn = Symbol();
  latest.set(element, turn);
  element.ariaBusy = "true";
  const outcome = await Promise.resolve().then(build).then((content) => ({ content }), (error) => ({ error }));
  if (latest.get(element) !== turn) return;
  if (fields) clearFaults(fields);
  const focused = element.contains(document.activeElement) && document.activeElement;
  put(element, outcome.error ? explained(outcome.error, fields) : outcome.content);
  element.ariaBusy = "false";
  if (focused && !element.contains(document.activeElement)) {
    const sameLink = [...element.querySelectorAll("a")].find(({ href }) => href === focused.href);
    (sameLink ?? Object.assign(element, { tabIndex: -1 })).focus({ preventScroll: true });
  }
}

/** An element that fills itself now, which `ready` awaits, and again on `refresh()`. */
export function region(build, fields) {
  const element = h(".stack");
  element.refresh = () => fill(element, build, fields);
  element.ready = element.refresh();
  return element;
}

/** A form that runs `act` one at a time, and shows what that returns, or why it was refused. */
export function form({ submit, style = "primary", act, inline = false }, ...children) {
  const outcome = h(".stack");
  // A quick act would be done before the second half of a double click.
  const send = h(`button.${style}`, { onclick: (event) => event.detail > 1 && event.preventDefault() }, submit);
  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaDisabled === "true") return;
    send.ariaDisabled = "true";
    await fill(outcome, act, element);
    element.querySelector("[aria-invalid]")?.focus();
    send.ariaDisabled = "false";
  }
  const body = inline ? h(".row", children, send) : [children, h(".row", send)];
  const element = h("form.stack", { onsubmit }, body, outcome);
  // The browser cannot point at a control that is folded away, and would do nothing at all.
  element.addEventListener("invalid", ({ target }) => unfold(target), { capture: true });
  return element;
}

/** A button that changes something. */
export const action = (submit, act, style = "plain") => form({ submit, act, style });

/** The same, for a change that the user must confirm first. */
export const confirmedAction = (submit, question, act, style = "danger") =>
  action(submit, async () => void (confirm(question) && (await act())), style);
