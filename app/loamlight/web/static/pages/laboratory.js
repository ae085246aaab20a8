import { leaveFor, replace } from "../api.js";
import { query } from "../context.js";
import { card, heading, notice } from "../ui/dom.js";
import { group, paragraph, text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { getLaboratory } from "../views/laboratory.js";
import { orderTab } from "../views/order.js";

export default async function laboratory() {
  heading({ summary: "These details head every report. Reports that were issued stay as they are." });
  const known = await getLaboratory();
  const fields = group({
    name: text("Name", { value: known?.name, required: true, maxlength: 100 }),
    address: paragraph("Address", { value: known?.address, required: true }),
    contact: text("Contact", { value: known?.contact, maxlength: 100, help: "Such as a telephone number or an e-mail address" }),
  });
  async function act() {
    await replace("/v1/laboratory", fields.read());
    if (query.has("order")) await leaveFor(orderTab(query.get("order"), "report"));
    return notice("Saved.");
  }
  return card({}, form({ submit: "Save", act }, fields));
}
