import { address, get, path, post } from "../api.js";
import { isAnalyst, subject } from "../context.js";
import { figure, moment, NONE, withUnit } from "../format.js";
import { badge, card, csvDownload, h, heading, link, nextStep } from "../ui/dom.js";
import { action } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { errorNotes, compositionsNote } from "../views/scores.js";

function errorColumn({ model, label, property, unit }) {
  return numberColumn(withUnit(label ?? property, unit), ({ members }) => {
    const found = members.find((member) => member.model === model);
    if (!found) return NONE;
    const page = address(path`/models/${model}`, { version: found.version });
    return [link(figure(found.expected_error), page), errorNotes(found, unit)];
  });
}

export default async function panelPage() {
  const route = path`/v1/panels/${subject.panel}`;
  const { name, versions, served_version: number } = await get(route);
  const served = versions.find((version) => version.served);
  const members = new Map(versions.flatMap((version) => version.members).map((member) => [member.model, member]));
  const promote = async ({ version }) => void (await post(`${route}/versions/${version}/promote`).then(() => location.reload()));
  heading({
    title: name,
    summary: `A panel · version ${number} is served`,
    tools: [
      isAnalyst && csvDownload("Work list for the wet lab", address(`${route}/work-list`, { format: "csv" })),
      nextStep("Predict new scans", address("/predict", { panel: name })),
    ],
  });
  const columns = [
    column("Version", (version) => [`Version ${version.version}`, h("small", moment(version.created_at))]),
    ...[...members.values()].map(errorColumn),
    column("Service", (version) => (version.served ? badge("served") : isAnalyst && action("Promote", () => promote(version)))),
  ];
  const replaced = served.members.filter((member) => !member.served).map((member) => member.model);
  return card(
    { title: "Expected error of each version", help: "Promoting a version promotes all of its models." },
    table(columns, [served, ...versions.filter((version) => !version.served).toReversed()], { isMarked: (version) => version.served }),
    compositionsNote(served.wholes),
    replaced.length > 0 &&
      h("p", "For these models a correction or another version answers in the panel, with the error that its page gives:"),
    replaced.map((model) => h("p", link(model, path`/models/${model}`))),
  );
}
