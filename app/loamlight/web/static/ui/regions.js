// Parts of a page that wait for the service, and show its refusal in place.

import { Refusal } from "../api.js";
import { h, problem, put } from "./dom.js";
import { clearFaults, showFaults, unfold } from "./faults.js";

const latest = new WeakMap();

function explained(error) {
  if (error instanceof Refusal) return problem(...error.causes);
  console.error(error);
  return problem("This part of the page failed. Reload it; the browser's console has the cause.");
}

/** Show what `build` returns, unless a later call for the same element has begun meanwhile. */
export async function fill(element, build) {
  const turn = Symbol();
  latest.set(element, turn);
  element.ariaBusy = "true";
  const content = await Promise.resolve().then(build).catch(explained);
  if (latest.get(element) !== turn) return;
  const focused = element.contains(document.activeElement) && document.activeElement;
  put(element, content);
  element.ariaBusy = "false";
  if (focused && !element.contains(document.activeElement)) {
    const sameLink = [...element.querySelectorAll("a")].find(({ href }) => href === focused.href);
    (sameLink ?? Object.assign(element, { tabIndex: -1 })).focus({ preventScroll: true });
  }
}

/** An element that fills itself now, which `ready` awaits, and again on `refresh()`. */
export function region(build) {
  const element = h(".stack");
  element.refresh = () => fill(element, build);
  element.ready = element.refresh();
  return element;
}

/** A form that runs `act` one at a time, and shows what that returns, or why it was refused. */
export function form({ submit, style = "primary", act, inline = false }, ...children) {
  const outcome = h(".stack");
  const send = h(`button.${style}`, submit);
  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaDisabled === "true") return;
    send.ariaDisabled = "true";
    clearFaults(element);
    await fill(outcome, () => Promise.resolve().then(act).catch((error) => showFaults(element, error)));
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
