import { get, path, post, remove } from "../api.js";
import { moment, phrase } from "../format.js";
import { badge, card, h, heading } from "../ui/dom.js";
import { choice, group } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { column, pagedTable } from "../ui/tables.js";
import { nameField } from "../views/names.js";
import { secret } from "../views/secret.js";

const ROLES = [
  ["predictor", "Predictor: predicts and reads results"],
  ["analyst", "Analyst: also data sets and models"],
  ["admin", "Admin: also these pages"],
];

export default function keys() {
  heading({ summary: "Give each person and each system a key of its own, so that the audit trail can name them." });
  async function revoke({ name }) {
    if (!confirm(`Revoke ${name}? It stops working at once and for good, and so do its sessions.`)) return;
    await remove(path`/v1/keys/${name}`);
    await list.refresh();
  }
  const columns = [
    column("Name", (key) => key.name),
    column("Role", (key) => phrase(key.role)),
    column("Created", (key) => moment(key.created_at)),
    column("State", ({ revoked_at: time }) => (time ? [badge("revoked"), h("small", moment(time))] : badge("active"))),
    column("Action", (key) => !key.revoked_at && action("Revoke…", () => revoke(key), "danger")),
  ];
  const list = pagedTable(columns, (window) => get("/v1/keys", window));
  const fields = group({ name: nameField("Name", { placeholder: "such as lims" }), role: choice("Role", ROLES) });
  async function act() {
    const { name, key } = await post("/v1/keys", fields.read());
    await list.refresh();
    return secret(`The key of ${name}`, key);
  }
  return h(".with-aside", card({}, list), card({ title: "New key" }, form({ submit: "Create the key", act }, fields)));
}
