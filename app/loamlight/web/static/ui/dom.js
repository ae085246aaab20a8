// Elements and the simplest components. A string always becomes a text node, never markup.

import { fetchFile } from "../api.js";
import { phrase } from "../format.js";
import { inWords } from "../wording.js";

/** Lists are flattened, and false, null and undefined are dropped, so that a child can be conditional. */
const present = (children) => [children].flat(Infinity).filter((child) => child != null && child !== false);

/** h("a.button", { href }, "Text"). The attributes are optional, and `onclick` and its like add listeners. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const put = (element, ...children) => element.replaceChildren(...present(children));

export function heading({ title, summary, tools }) {
  if (title) put(document.querySelector("h1"), title);
  put(document.getElementById("summary"), summary);
  put(document.getElementById("tools"), tools);
}

export const card = ({ title, help, tools }, ...children) =>
  h(
    "section.card.stack",
    title && h("header", h("div", h("h2", title), help && h("p.quiet", help)), tools && h(".row", tools)),
    children,
  );

export const link = (text, href) => h("a", { href }, text);
export const linkButton = (text, href) => h("a.button", { href }, text);
export const nextStep = (text, href) => h("a.button.primary", { href }, text);
export const downloadLink = (text, href) => h("a", { href, download: true, onclick: startDownload }, text);
export const download = (text, href) => h("a.button", { href, download: true, onclick: startDownload }, text);
/** With the byte order mark that Excel needs. */
export const csvDownload = (text, href) => download(text, `${href}${href.includes("?") ? "&" : "?"}bom=true`);
export const button = (text, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, text);
export const disclosure = (title, ...children) => h("details", h("summary", title), h(".stack", children));

export const empty = (title, advice, ...actions) =>
  h(".empty.stack", h("h2", title), h("p.quiet", advice), present(actions).length > 0 && h(".row", actions));

export const notice = (...children) => h(".notice", { role: "status" }, children);
const paragraphs = (messages) => inWords(messages).map((text) => h("p", text));
export const caution = (...texts) => texts.length > 0 && h(".notice.caution", paragraphs(texts));
export const problem = (...texts) => h(".notice.error", { role: "alert" }, paragraphs(texts));

const KEPT_MS = 60_000; // for the browser to save a file

async function startDownload(event) {
  event.preventDefault();
  const anchor = event.currentTarget;
  if (anchor.ariaBusy === "true") return;
  anchor.ariaBusy = "true";
  function save(file) {
    const href = URL.createObjectURL(file);
    h("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
  }
  await fetchFile(anchor.href).then(save, (refusal) => dialog("Nothing was downloaded", problem(...refusal.causes)));
  anchor.ariaBusy = "false";
}

const TONES = {
  good: ["ok", "succeeded", "served", "passed", "current", "active", "delivered"],
  caution: ["review", "excluded", "outlier", "warning", "paused", "superseded"],
  bad: ["rejected", "failed", "action", "withdrawn"],
};

export function badge(status) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(status)) ?? "plain";
  return h(`span.badge.${tone}`, status === "ok" ? "OK" : phrase(status));
}

/** Each is [label, value, explanation]. */
export const tiles = (...items) =>
  h(
    "dl.tiles",
    items
      .filter(Boolean)
      .map(([label, value, help]) => h("div", h("dt", label), h("dd", h("strong", value), help && h("small", help)))),
  );

/** Each is [label, value]. */
export const facts = (...items) =>
  h(
    "dl.facts",
    items.filter(Boolean).map(([label, value]) => [h("dt", label), h("dd", value)]),
  );

export function dialog(title, ...children) {
  const box = h("dialog.card", { "aria-label": title, onclose: () => box.remove() });
  const closing = h(".row", button("Close", () => box.close()));
  box.append(h(".stack", h("h2", title), children, closing));
  document.body.append(box);
  box.showModal();
  return box;
}
