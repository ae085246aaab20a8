// Tables in pages. A column is { label, cell(row) }; make one with `column` or `numberColumn`.

import { whole } from "../format.js";
import { button, h } from "./dom.js";
import { region } from "./regions.js";

const PAGE_ROWS = 25;
const MOST_ON_A_PHONE = 2; // columns; with more, each row becomes a block of labelled lines

export const column = (label, cell) => ({ label, cell });
export const numberColumn = (label, cell) => ({ label, cell, style: "number" });

function grid(columns, rows, isMarked) {
  const shown = columns.filter(Boolean);
  const head = h(
    "tr",
    shown.map(({ label, style }) => h("th", { scope: "col", class: style }, label)),
  );
  const line = (row) =>
    h(
      "tr",
      { class: isMarked?.(row) && "marked" },
      shown.map(({ label, cell, style }) => h("td", { class: style, "data-label": label }, cell(row))),
    );
  const kind = shown.length > MOST_ON_A_PHONE ? "table.wide" : "table";
  return h(".scrolls", h(kind, h("thead", head), h("tbody", rows.map(line))));
}

/** `load({ limit, offset })` gives { items, total }. `refresh()` keeps the page, and `restart()` goes to the first.
 * `fields` are those of its search. */
export function pagedTable(columns, load, { whenEmpty, isMarked, fields, limit = PAGE_ROWS } = {}) {
  let [offset, total] = [0, 0];
  const turnTo = (first) => {
    offset = first;
    return rows.refresh();
  };
  const previous = button("Previous", () => offset > 0 && turnTo(offset - limit));
  const next = button("Next", () => offset + limit < total && turnTo(offset + limit));
  const position = h("span.quiet", { "aria-live": "polite" });
  const pager = h(".row.pager", { hidden: true }, position, previous, next);
  const rows = region(async () => {
    const page = await Promise.resolve(load({ limit, offset })).catch((error) => {
      pager.hidden = true;
      throw error;
    });
    if (offset > 0 && !page.items.length) return void turnTo(0);
    total = page.total;
    position.textContent = `${whole(offset + 1)} to ${whole(offset + page.items.length)} of ${page.total_is_exact === false ? "over " : ""}${whole(total)}`;
    previous.ariaDisabled = String(offset === 0);
    next.ariaDisabled = String(offset + limit >= total);
    pager.hidden = total <= limit;
    return total ? grid(columns, page.items, isMarked) : whenEmpty;
  }, fields);
  return Object.assign(h(".stack", rows, pager), { refresh: rows.refresh, restart: () => turnTo(0) });
}

export const pageOf = (rows, { limit, offset }) => ({ items: rows.slice(offset, offset + limit), total: rows.length });
export const table = (columns, rows, options) => pagedTable(columns, (window) => pageOf(rows, window), options);
