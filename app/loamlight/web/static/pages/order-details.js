import { patch } from "../api.js";
import { card, notice } from "../ui/dom.js";
import { group } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { guidance, openOrder } from "../views/order.js";
import { clientField, detailFields, plannedField } from "../views/order-fields.js";

export default async function orderDetails() {
  const order = await openOrder();
  const fields = group({
    client: clientField({ value: order.client }),
    ...detailFields(order),
    planned_analyses: plannedField(order.planned_analyses),
  });
  async function act() {
    await patch(`${order.route}/order`, { client_address: null, client_reference: null, planned_analyses: 0, ...fields.read() });
    const changed = await openOrder();
    return [notice("Saved."), changed.next_step === "amend" && guidance(changed)];
  }
  return card({ title: "The client and the order", help: "All but the planned analyses appear on the report." }, form({ submit: "Save", act }, fields));
}
