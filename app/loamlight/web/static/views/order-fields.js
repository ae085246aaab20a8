// What forms ask about an order.

import { get } from "../api.js";
import { h, put } from "../ui/dom.js";
import { number, paragraph, text } from "../ui/fields.js";

const RECENT = { limit: 200 };

/** It offers the clients of recent orders, since a second spelling would be a second client. */
export function clientField(options) {
  const field = text("Client", { required: true, maxlength: 100, list: "clients", autocomplete: "off", ...options });
  const known = h("datalist", { id: "clients" });
  async function offer() {
    const { items } = await get("/v1/orders", RECENT).catch(() => ({ items: [] }));
    put(known, [...new Set(items.map(({ client }) => client))].map((value) => h("option", { value })));
  }
  field.append(known);
  field.control.addEventListener("focus", offer, { once: true });
  return field;
}

export const plannedField = (value) =>
  number("Planned analyses", { value, min: 0, step: 1, placeholder: "0", help: "How many samples go to the wet lab. It can be decided once they are scanned." });

export const detailFields = (order = {}) => ({
  client_address: paragraph("Client's address", { value: order.client_address }),
  client_reference: text("Client's reference", { value: order.client_reference, maxlength: 100 }),
  received_on: text("Samples received on", { type: "date", value: order.received_on, help: !order.name && "By default today" }),
  level: number("Level of the intervals", { value: order.level, min: 0.5, max: 0.999, placeholder: "0.9" }),
});
