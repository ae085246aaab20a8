// The result of a training job: one version, or one for each property of a panel.

import { address, get, path } from "../api.js";
import { percent, withUnit } from "../format.js";
import { card, caution, h, link, linkButton, nextStep, notice } from "../ui/dom.js";
import { borrowedCard, otherNotes } from "./borrowing.js";
import { confusionCard, scoreTiles, suspectsCard, compositionsNote } from "./scores.js";

const pageOf = ({ model, version }) => address(path`/models/${model}`, { version });
const titleOf = (member) => link(withUnit(member.label ?? member.property, member.unit), pageOf(member));

/** Whether it is served now, which the job's result cannot know. */
async function service(kind, name, version, page) {
  const { served_version: number } = await get(`/v1/${kind}s${path`/${name}`}`);
  const served = number === version;
  return [
    notice(served ? "This version is served." : `Version ${number} is served, until you promote this one.`),
    h(
      ".row",
      nextStep(served ? `See the ${kind}` : "Compare and promote", page),
      served && linkButton("Predict new scans", address("/predict", { [kind]: name })),
    ),
  ];
}

async function findings(result, dataset, title, ...more) {
  const { gain, model, version } = result;
  const { unit, outliers } = await get(path`/v1/models/${model}/versions/${version}`);
  return [
    card(
      { title },
      scoreTiles(result, unit),
      gain && h("p", `Gain from the unlabeled pool: ${percent(gain.validation ?? gain.cross_validation)} of the RMSE.`),
      outliers.length > 0 && h("p", `Left out as outliers: ${outliers.join(", ")}.`),
      caution(...otherNotes(result)),
      more,
    ),
    borrowedCard(result, dataset),
    confusionCard(result.confusion),
    suspectsCard(result.suspect_references),
  ];
}

export async function trained({ result, dataset }) {
  const { model, panel, version } = result;
  if (panel) {
    return [
      card(
        { title: `Version ${version} of the panel ${panel} is trained` },
        compositionsNote(result.wholes),
        await service("panel", panel, version, path`/panels/${panel}`),
      ),
      await Promise.all(result.models.map((member) => findings(member, dataset, titleOf(member)))),
    ];
  }
  return findings(result, dataset, `Version ${version} of ${model} is trained`, await service("model", model, version, pageOf(result)));
}
