import { EVERYTHING, get, leaveFor, post } from "../api.js";
import { moment, phrase, whole, withUnit } from "../format.js";
import { card, disclosure, empty, h, heading, link, linkButton, nextStep } from "../ui/dom.js";
import { checks, choice, dependent, group, text } from "../ui/fields.js";
import { form, region } from "../ui/regions.js";
import { column, numberColumn, pagedTable } from "../ui/tables.js";
import { routeOf } from "../views/dataset.js";
import { nameField } from "../views/names.js";
import { orderTab, stepOf } from "../views/order.js";
import { clientField, detailFields, plannedField } from "../views/order-fields.js";

const STATES = ["waiting_for_scans", "waiting_for_analyses", "for_review", "issued"];
const ROWS = 10;

const COLUMNS = [
  column("Order", ({ name }) => link(name, orderTab(name, "results"))),
  column("Client", (order) => order.client),
  numberColumn("Samples", ({ samples, for_review: unsure }) => [whole(samples), unsure > 0 && h("small", `${whole(unsure)} unsure`)]),
  column("Placed", (order) => moment(order.created_at)),
  column("Next step", (order) => linkButton(stepOf(order).label, orderTab(order.name, stepOf(order).tab))),
];

/** One state after another, since the first request brings every changed order up to date. */
async function byState(search) {
  const cards = [];
  for (const state of STATES) {
    const load = (window) => get("/v1/orders", { state, search, ...window });
    const first = await load({ limit: ROWS });
    const rows = () => pagedTable(COLUMNS, (window) => (window.offset ? load(window) : first), { limit: ROWS });
    if (first.total) cards.push(card({ title: `${phrase(state)} (${whole(first.total)})` }, h(".orders", rows())));
  }
  if (cards.length) return cards;
  if (search) return card({}, empty("No such orders", "Clear the search to see them all."));
  return card({}, empty("No orders yet", "Place one, add its scans and a few analyses, and issue its report."));
}

function whatToEstimate(panels, models) {
  const panel = choice("Estimate with", [...panels.map(({ name }) => [name, `The panel ${name}`]), ["", "Single models"]]);
  const options = models.map(({ name, label, unit }) => [name, `${withUnit(label, unit)}, by ${name}`]);
  const only = models.length === 1 ? [models[0].name] : [];
  const single = dependent(panel, (chosen) => group(chosen ? {} : { models: checks("Models", options, only) }));
  const showModels = () => (single.hidden = Boolean(panel.read()));
  panel.addEventListener("change", showModels);
  showModels();
  panel.hidden = !panels.length;
  return Object.assign(h(".stack", group({ panel }), single), { read: () => ({ panel: panel.read(), ...single.read() }) });
}

async function newOrder() {
  const [panels, models] = await Promise.all(["/v1/panels", "/v1/models"].map((route) => get(route, EVERYTHING)));
  if (!models.total) {
    const advice = "An order is estimated by your calibrations. Train one on a data set of scans and lab results.";
    return empty("A model comes first", advice, nextStep("Go to the data sets", "/datasets"));
  }
  const [client, details] = [clientField(), detailFields()];
  const main = group({ name: nameField("Order name", { placeholder: "such as 2026-114" }), client });
  const parts = [whatToEstimate(panels.items, models.items), group({ planned_analyses: plannedField() })];
  const more = group(details);

  // A returning client's address is filled in, but one that was typed is never replaced.
  let recalled = "";
  async function recallAddress() {
    const [last] = client.read() ? (await get("/v1/orders", { client: client.read(), limit: 1 })).items : [];
    const address = last && (await get(`${routeOf(last.name)}/order`)).client_address;
    const { control } = details.client_address;
    if (control.value === recalled) control.value = recalled = address ?? "";
  }
  let recalling;
  client.addEventListener("change", () => (recalling = recallAddress().catch(() => {})));

  async function act() {
    await recalling;
    const { name, ...order } = Object.assign({}, ...[main, ...parts, more].map((part) => part.read()));
    await post("/v1/datasets", { name, order });
    await leaveFor(orderTab(name, "upload"));
  }
  return form({ submit: "Place the order", act }, main, parts, disclosure("Address and other details", more));
}

export default function orders() {
  const search = text("Find an order or a client", { type: "search" });
  heading({ summary: "A client's samples, from their scans to an issued report.", tools: search });
  const lists = region(() => byState(search.read()));
  search.addEventListener("input", lists.refresh);
  return h(".with-aside.top", lists, card({ title: "New order" }, region(newOrder)));
}
