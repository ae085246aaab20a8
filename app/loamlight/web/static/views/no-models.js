import { isAnalyst } from "../context.js";
import { empty, nextStep } from "../ui/dom.js";

export const noModels = () =>
  isAnalyst
    ? empty(
        "No models yet",
        "Open a data set that has reference values, and train one.",
        nextStep("Go to the data sets", "/datasets"),
      )
    : empty("No models yet", "Ask an analyst to train one.");
