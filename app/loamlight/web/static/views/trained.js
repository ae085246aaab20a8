import { address, path } from "../api.js";
import { percent } from "../format.js";
import { card, caution, h, linkButton, nextStep, notice } from "../ui/dom.js";
import { confusionCard, scoreTiles, suspectsCard } from "./scores.js";

export function trained({ result }, unit) {
  const { model, version, served, gain } = result;
  const page = address(path`/models/${model}`, { version });
  return [
    card(
      { title: `Version ${version} of ${model} is trained` },
      scoreTiles(result, unit),
      gain && h("p", `Gain from the unlabeled pool: ${percent(gain.validation ?? gain.cross_validation)} of the RMSE.`),
      notice(served ? "As the model's first version, it is served now." : "It is not served until you promote it."),
      caution(...result.notes),
      h(
        ".row",
        nextStep(served ? "See the model" : "Compare and promote", page),
        served && linkButton("Predict new scans", address("/predict", { model })),
      ),
    ),
    confusionCard(result.confusion),
    suspectsCard(result.suspect_references),
  ];
}
