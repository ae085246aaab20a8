import { address, get, leaveFor, path, post } from "../api.js";
import { shownParameters, shownRecipe } from "../bands.js";
import { isAnalyst, query, subject } from "../context.js";
import { counted, exact, figure, fixed, methodName, moment, recipeName, setting, whole, withUnit } from "../format.js";
import { badge, card, caution, csvDownload, disclosure, download, facts, h, heading, link, linkButton, nextStep, notice } from "../ui/dom.js";
import { action } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { adjustmentsCard, origin } from "../views/adjustments.js";
import { borrowedCard, otherNotes } from "../views/borrowing.js";
import { controlCard } from "../views/control-chart.js";
import { agreementCards, importanceCard, traceCard } from "../views/model-plots.js";
import { confusionCard, errorNotes, labeledCount, scoreTiles, standing, suspectsCard } from "../views/scores.js";
import { transferCard } from "../views/transfer.js";
import { validationName } from "../views/validation.js";

const GROUPS_CHOSEN = { given: "as asked", inherited: "as in the version before", measured: "found by measurement" };

const addressOf = ({ model, version }) => address(path`/models/${model}`, { version });
const routeOf = ({ model, version }) => path`/v1/models/${model}/versions/${version}`;

function versionsCard(model, shown) {
  async function promote(version) {
    const isUseless = !version.borrowed?.unconfirmed_error && version.metrics.cross_validation?.rpd_category === "F";
    if (isUseless && !confirm(`Version ${version.version} is no better than the mean. Serve it all the same?`)) return;
    await post(`${routeOf(version)}/promote`);
    await leaveFor(addressOf(version));
  }
  const columns = [
    column("Version", (version) => link(`Version ${version.version}`, addressOf(version))),
    column("Method", (version) => [methodName(version.method), version.adjustment && h("small", origin(version.adjustment))]),
    column("Added", (version) => moment(version.created_at)),
    numberColumn("Samples", ({ metrics, adjustment }) => [whole(labeledCount(metrics)), adjustment && h("small", `adjusted on ${whole(adjustment.samples)}`)]),
    numberColumn(withUnit("RMSE", model.unit), (version) => [figure(version.expected_error), errorNotes(version, model.unit)]),
    numberColumn("R²", (version) => fixed(standing(version).r2, 2)),
    column("Service", (version) =>
      version.served ? badge("served") : isAnalyst && action("Promote", () => promote(version)),
    ),
  ];
  const help =
    "Predictions come from the served version. Errors compare fairly only on the same samples and validation.";
  const ordered = model.versions.toReversed().sort((first, second) => second.served - first.served);
  const isMarked = ({ version }) => version === shown.version;
  return card({ title: "Versions", help }, table(columns, ordered, { isMarked, limit: 8 }));
}

function recordCard(version) {
  const parameters = Object.entries(shownParameters(version)).map(([name, value]) => [
    name.replaceAll("_", " "),
    setting(value),
  ]);
  const exclusions = [column("Sample", (sample) => sample.sample_id), column("Reason", (sample) => sample.reason)];
  return card(
    { title: "How it was made", tools: isAnalyst && download("Download the model file", `${routeOf(version)}/file`) },
    facts(
      [
        "Data set",
        `${version.dataset}: ${whole(labeledCount(version.metrics))} labeled and ${whole(version.unlabeled)} unlabeled samples`,
      ],
      ["Recipe", recipeName(shownRecipe(version))],
      ["Validation", validationName(version.validation)],
      ["Kept together", version.grouping ? `Each ${version.grouping.by} (${GROUPS_CHOSEN[version.grouping.chosen]})` : "Only replicates"],
      [
        "Valid for",
        `${version.value_range.map(exact).join(" to ")} ${version.unit ?? ""}, over ${version.wavenumber_range ?? version.wavelength_range}`,
      ],
      ["Moist scans", version.dries_scans ? "Recognised, and estimated as if dry" : "Estimated as they are"],
      version.instruments.length > 0 && ["Instruments", version.instruments.join(", ")],
      ["Trained", `${moment(version.trained_at)} by ${version.trained_by}`],
    ),
    disclosure("Parameters", facts(...parameters)),
    version.excluded.length > 0 &&
      disclosure(counted(version.excluded.length, "excluded sample"), table(exclusions, version.excluded)),
  );
}

export default async function modelPage() {
  const model = await get(path`/v1/models/${subject.model}`);
  const route = routeOf({ model: model.name, version: query.get("version") ?? model.served_version });
  const version = await get(route);
  const report = address(path`/v1/models/${model.name}/report`, { version: version.version });
  heading({
    summary: `Estimates ${withUnit(model.label, model.unit)} · version ${model.served_version} is served`,
    tools: [
      linkButton("Open the report", report),
      download("Download the report", report),
      isAnalyst && csvDownload("Work list for the wet lab", address(path`/v1/models/${model.name}/work-list`, { format: "csv" })),
      nextStep("Predict new scans", address("/predict", { model: model.name })),
    ],
  });
  const [crossValidated, heldOut] = await agreementCards(version, route);
  const importance = importanceCard(version, route);
  return [
    versionsCard(model, version),
    card(
      { title: `Version ${version.version}: ${methodName(version.method)}` },
      !version.served && notice(`This version is not served. Version ${model.served_version} answers until you promote it.`),
      scoreTiles(version, version.unit),
      caution(...otherNotes(version)),
    ),
    adjustmentsCard(version),
    borrowedCard(version, version.dataset),
    h(".columns", crossValidated, heldOut ?? importance),
    heldOut && importance,
    confusionCard(version.confusion),
    suspectsCard(version.suspect_references),
    traceCard(version, route),
    isAnalyst && controlCard(version, route),
    recordCard(version),
    isAnalyst && transferCard(version),
  ];
}
