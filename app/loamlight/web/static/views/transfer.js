// Making a version for a second instrument.

import { address, EVERYTHING, get, leaveFor, path, post } from "../api.js";
import { card, disclosure, h } from "../ui/dom.js";
import { choice, group } from "../ui/fields.js";
import { form, region } from "../ui/regions.js";
import { nameField } from "./names.js";

const HELP =
  "Scan varied samples on both instruments, from the poorest to the richest, and add the second one's scans to a data set of their own under the same ids.";

async function transferForm({ model, version, dataset: trainedOn }) {
  const { items } = await get("/v1/datasets", EVERYTHING);
  const names = items.filter(({ samples }) => samples > 0).map(({ name }) => name);
  if (names.length < 2) return h("p.quiet", "This needs two data sets with scans, one from each instrument.");
  const fields = group({
    source_dataset: choice("The first instrument's scans", [["", "Choose…"], ...names], { value: trainedOn, required: true }),
    dataset: choice("The second instrument's scans", [["", "Choose…"], ...names], { required: true }),
    model: nameField("Save under the model name", {
      value: `${model}-second`,
      help: "With a name of its own, both instruments are served.",
    }),
  });
  async function act() {
    const made = await post(path`/v1/models/${model}/versions/${version}/transfer`, fields.read());
    await leaveFor(address(path`/models/${made.model}`, { version: made.version }));
  }
  return form({ submit: "Transfer", act }, fields);
}

export function transferCard(version) {
  const folded = disclosure(`Transfer version ${version.version}`);
  const load = () => folded.lastChild.append(region(() => transferForm(version)));
  folded.addEventListener("toggle", load, { once: true });
  return card({ title: "A second instrument", help: HELP }, folded);
}
