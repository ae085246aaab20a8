import { get, path, post, remove } from "../api.js";
import { moment, phrase } from "../format.js";
import { badge, card, h, heading } from "../ui/dom.js";
import { choice, group, text } from "../ui/fields.js";
import { confirmedAction, form } from "../ui/regions.js";
import { column, pagedTable } from "../ui/tables.js";
import { nameField } from "../views/names.js";
import { clientField } from "../views/order-fields.js";
import { asPeriod } from "../views/period.js";
import { secret } from "../views/secret.js";

const ROLES = [
  ["predictor", "Predictor: predicts and reads results"],
  ["analyst", "Analyst: also orders, data sets and models"],
  ["admin", "Admin: also these pages"],
  ["client", "Client: reads only its own reports"],
];

function stateOf({ revoked_at: revoked, expires_at: expiry }) {
  if (revoked) return [badge("revoked"), h("small", moment(revoked))];
  if (expiry && new Date(expiry) <= new Date()) return [badge("expired"), h("small", moment(expiry))];
  return [badge("active"), expiry && h("small", `until ${moment(expiry)}`)];
}

function keyFields() {
  const role = choice("Role", ROLES);
  const client = clientField({ required: false, help: "As its orders name it" });
  client.hidden = true;
  role.addEventListener("change", () => {
    client.control.required = role.read() === "client";
    client.hidden = !client.control.required;
    client.control.value = "";
  });
  const lastDay = text("Last day", { type: "date", parse: (to) => asPeriod({ to }).until ?? to, help: "Leave it empty for a key that never expires." });
  return group({ name: nameField("Name", { placeholder: "such as lims" }), role, client, expires_at: lastDay });
}

export default function keys() {
  heading({ summary: "Give each person and each system a key of its own, so that the audit trail can name them." });
  function revoke({ name }) {
    const question = `Revoke ${name}? It stops working at once and for good, and so do its sessions.`;
    return confirmedAction("Revoke…", question, () => remove(path`/v1/keys/${name}`).then(list.refresh));
  }
  const columns = [
    column("Name", (key) => key.name),
    column("Role", (key) => [phrase(key.role), key.client && h("small", key.client)]),
    column("Created", (key) => moment(key.created_at)),
    column("State", stateOf),
    column("Action", (key) => !key.revoked_at && revoke(key)),
  ];
  const list = pagedTable(columns, (window) => get("/v1/keys", window));
  const fields = keyFields();
  async function act() {
    const { name, key } = await post("/v1/keys", fields.read());
    await list.refresh();
    return secret(`The key of ${name}`, key);
  }
  return h(".with-aside", card({}, list), card({ title: "New key" }, form({ submit: "Create the key", act }, fields)));
}
