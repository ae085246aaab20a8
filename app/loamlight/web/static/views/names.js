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

export const modelName = (property) =>
  nameField("Model name", {
    name: "model",
    value: (property.match(/[\p{L}\p{N}_]+/gu) ?? ["model"]).join("-"),
    help: "A name that exists already gets a new version.",
  });

export const METHODS = Object.entries(vocabulary.methods).map(([name, { label }]) => [name, label]);
