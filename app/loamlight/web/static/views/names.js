// The names of data sets, models and methods, as forms ask for them.

import { vocabulary } from "../context.js";
import { text } from "../ui/fields.js";

const ALLOWED = String.raw`[\p{L}\p{N}_]([\p{L}\p{N}_ .+\-]*[\p{L}\p{N}_+\-])?`;

export const nameField = (label, options) =>
  text(label, {
    required: true,
    maxlength: 100,
    pattern: ALLOWED,
    title: "Letters, digits, spaces and . _ + -",
    ...options,
  });

/** The name of a model to train. It offers none of another data set's, and `confirmed()` asks before one is taken. */
export function modelName(dataset, property, models) {
  const ownerOf = (name) => models.find((model) => model.name === name)?.versions.at(-1).dataset ?? dataset;
  const field = nameField("Model name", { name: "model", help: "A name that exists already gets a new version." });
  function offer(estimated) {
    const plain = (estimated.match(/[\p{L}\p{N}_]+/gu) ?? ["model"]).join("-");
    field.control.value = ownerOf(plain) === dataset ? plain : `${dataset}-${plain}`.slice(0, 100);
  }
  function confirmed() {
    const owner = ownerOf(field.read());
    return owner === dataset || confirm(`${field.read()} was trained on ${owner}. Add a version from ${dataset}?`);
  }
  offer(property);
  return Object.assign(field, { offer, confirmed });
}

export const METHODS = Object.entries(vocabulary.methods).map(([name, { label }]) => [name, label]);
