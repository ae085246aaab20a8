// Adding a version from a model file.

import { address, leaveFor, path, upload } from "../api.js";
import { card, h } from "../ui/dom.js";
import { text } from "../ui/fields.js";
import { form } from "../ui/regions.js";
import { nameField } from "./names.js";

export function importCard() {
  const file = text("Model file", { type: "file", accept: ".safetensors", required: true });
  const name = nameField("Model name", { name: "model", help: "A name that exists already gets a new version." });
  async function act() {
    const [chosen] = file.control.files;
    const made = await upload(path`/v1/models/${name.read()}/versions`, new Map([[chosen.name, chosen]]), {});
    await leaveFor(address(path`/models/${made.model}`, { version: made.version }));
  }
  return card(
    { title: "Import a model", help: "From the file that a version's page offers, here or on another Loamlight." },
    form({ submit: "Import", style: "plain", act }, h(".fields", file, name)),
  );
}
