import { isAnalyst } from "../context.js";
import { empty, nextStep } from "../ui/dom.js";

export function noModels() {
  const advice = isAnalyst ? "Open a data set that has reference values, and train one." : "Ask an analyst to train one.";
  return empty("No models yet", advice, isAnalyst && nextStep("Go to the data sets", "/datasets"));
}
