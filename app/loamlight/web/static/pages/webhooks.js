import { get, path, post, remove } from "../api.js";
import { moment } from "../format.js";
import { badge, button, card, dialog, empty, h, heading } from "../ui/dom.js";
import { checks, group, text } from "../ui/fields.js";
import { action, confirmedAction, form } from "../ui/regions.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { secret } from "../views/secret.js";

const EVENTS = {
  "job.finished": "A job finished",
  "prediction.recorded": "Predictions were recorded",
  "control.failed": "A control soil failed",
  "report.issued": "A report was issued",
  "report.withdrawn": "A report was withdrawn",
};
const PAUSES = { restored: "It came from a backup.", gone: "The receiver said that it is gone." };

const routeOf = (webhook) => `/v1/webhooks/${webhook.id}`;

function outcome({ delivered_at: delivered, due_at: due, error }, { paused }) {
  if (delivered) return [badge("delivered"), h("small", moment(delivered))];
  const next = due && h("small", paused ? "Until the webhook is resumed" : `Next try: ${moment(due)}`);
  return [badge(due ? "waiting" : "failed"), error && h("small", error), next];
}

function subject({ event, data }) {
  const [name, href] = {
    job: [`Job ${data.id}`, path`/jobs/${data.id}`],
    prediction: [`Batch ${data.id}`, path`/results/${data.id}`],
    control: [data.id, "/controls"],
    report: [`Report ${data.id}`, path`/orders/${data.order}/report`],
  }[event.split(".")[0]];
  return h("small.unbroken", h("a", { href }, name));
}

function showDeliveries(webhook) {
  const resend = (ids) => post(`${routeOf(webhook)}/resend`, { delivery_ids: ids }).then(list.refresh);
  const columns = [
    column("Event", (delivery) => [EVENTS[delivery.event], subject(delivery)]),
    column("Raised", (delivery) => moment(delivery.created_at)),
    numberColumn("Tries", (delivery) => delivery.attempts),
    column("Outcome", (delivery) => outcome(delivery, webhook)),
    column("Action", (delivery) => action("Send again", () => resend([delivery.id]))),
  ];
  const load = (window) => get(`${routeOf(webhook)}/deliveries`, window);
  const list = pagedTable(columns, load, { limit: 10, whenEmpty: h("p.quiet", "Nothing has been sent yet.") });
  dialog(`Deliveries to ${webhook.url}`, list, h(".row", action("Send all that failed again", () => resend(null))));
}

export default function webhooks() {
  heading({ summary: "Loamlight tells these addresses when something happens, and signs each message." });
  const resume = (webhook) => post(`${routeOf(webhook)}/resume`).then(list.refresh);
  const drop = (webhook) => remove(routeOf(webhook)).then(list.refresh);
  const columns = [
    column("Address", ({ url }) => h("span.unbroken", url)),
    column("Events", ({ events }) => events.map((event) => h("div", EVENTS[event] ?? event))),
    column("State", ({ paused }) => (paused ? [badge("paused"), h("small", PAUSES[paused])] : badge("active"))),
    column("Action", (webhook) =>
      h(
        ".row",
        button("Deliveries", () => showDeliveries(webhook)),
        webhook.paused && action("Resume", () => resume(webhook)),
        confirmedAction("Remove…", `Remove ${webhook.url}? Deliveries that still wait are dropped.`, () => drop(webhook)),
      ),
    ),
  ];
  const whenEmpty = empty("No webhooks yet", "Register an address to tell a LIMS of new results.");
  const list = pagedTable(columns, (window) => get("/v1/webhooks", window), { whenEmpty });
  const fields = group({
    url: text("Address", { type: "url", required: true, placeholder: "https://…" }),
    events: checks("Events", Object.entries(EVENTS), Object.keys(EVENTS)),
  });
  async function act() {
    const made = await post("/v1/webhooks", fields.read());
    await list.refresh();
    return secret("Signing secret", made.secret);
  }
  return h(".with-aside", card({}, list), card({ title: "New webhook" }, form({ submit: "Register", act }, fields)));
}
