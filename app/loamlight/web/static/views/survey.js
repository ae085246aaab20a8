// A survey's result.

import { address, path } from "../api.js";
import { amount, counted, exact, figure, NONE, phrase, whole, withUnit } from "../format.js";
import { badge, card, caution, csvDownload, download, h, tiles } from "../ui/dom.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { jobRoute } from "./jobs.js";
import { surveyMap } from "./survey-map.js";

const BASES = {
  model: ["Model-based", "It takes the analysed samples' errors to be typical of the rest."],
  design: ["Design-based", "The analysed samples were drawn at random, and correct the model's bias."],
};

const span = (lower, upper) => (lower === null ? NONE : `${figure(lower)} to ${figure(upper)}`);
const routeOf = (job) => path`/v1/surveys/${job.id}`;
const csv = (job, name) => csvDownload("Download CSV", `${routeOf(job)}/tables/${name}`);
const INTERVALS = [
  numberColumn("The area", (row) => span(row.lower, row.upper)),
  numberColumn("The scanned samples", (row) => span(row.scanned_lower, row.scanned_upper)),
];
const BASIS = column("Rests on", (row) => (row.basis === "design" ? "Draw" : "Model"));

function headline(job) {
  const { rows, unit, level, basis, stock_depth_cm: depth, sampling_unit: samplingUnit } = job.result;
  const all = rows.at(-1);
  const sampled = samplingUnit ? `${counted(all.sampling_units, "sampling unit")}, by ${samplingUnit},` : "these samples";
  const report = h("a.button", { href: `${routeOf(job)}/report`, target: "_blank" }, "Printable report");
  return card(
    { title: depth ? `Stock of ${job.request.property} to ${exact(depth)} cm` : `Mean ${job.request.property}`, tools: report },
    tiles(
      ["The whole", amount(all.mean, unit), `${whole(all.scanned)} scanned, ${whole(all.analysed)} analysed`],
      [`${exact(100 * level)}% interval`, span(all.lower, all.upper), `For the area, if ${sampled} are a random sample of it`],
      ["Kind of interval", ...BASES[basis]],
      ["Worth", `${whole(all.equivalent_analyses)} analyses`, "For the same precision without spectra"],
    ),
  );
}

function means(job) {
  const { rows, unit, by } = job.result;
  const columns = [
    column(by ?? "Group", (row) => row.group ?? h("strong", "The whole")),
    ...["scanned", "analysed", "flagged", "rejected"].map((name) => numberColumn(phrase(name), (row) => whole(row[name]))),
    numberColumn(withUnit("Mean", unit), (row) => h("strong", figure(row.mean))),
    ...INTERVALS,
    numberColumn("Worth, in analyses", (row) => row.equivalent_analyses ?? NONE),
    BASIS,
  ];
  const help =
    "The scanned samples' interval is for the mean that the lab would find if it analysed them all. The area's adds the error of sampling.";
  const tools = csvDownload("Download CSV", address(jobRoute(job), { format: "csv" }));
  return card({ title: "Means", help, tools }, table(columns, rows));
}

function differences(job) {
  const columns = [
    column("From", (row) => row.first),
    column("To", (row) => row.second),
    numberColumn(withUnit("Difference", job.result.unit), (row) => h("strong", figure(row.difference))),
    ...INTERVALS,
    numberColumn("Pairs", (row) => whole(row.pairs)),
    numberColumn("Smallest detectable", (row) => figure(row.detectable_change)),
    BASIS,
  ];
  const help =
    "An interval that holds zero does not show a change. A true change of the smallest detectable size would be shown by four surveys in five.";
  return card({ title: "Differences", help, tools: csv(job, "differences") }, table(columns, job.result.differences));
}

function cores(job) {
  const columns = [
    column("Core", (row) => row.core),
    job.result.by && column(job.result.by, (row) => row.group ?? NONE),
    numberColumn("Layers", (row) => row.layers),
    numberColumn("Stock (t/ha)", (row) => figure(row.stock)),
  ];
  return card({ title: "Cores", tools: csv(job, "cores") }, table(columns, job.result.cores, { limit: 10 }));
}

function doubtful(job) {
  const { samples, excluded } = job.result;
  const rows = [
    ...["rejected", "review"]
      .flatMap((status) => samples.filter((sample) => sample.status === status))
      .map((sample) => [sample.sample_id, sample.status, sample.flags.map(phrase).join(", ")]),
    ...Object.entries(excluded).map(([id, reason]) => [id, "excluded", reason]),
  ];
  const columns = [column("Sample", ([id]) => id), column("Status", (row) => badge(row[1])), column("Why", (row) => row[2])];
  return card(
    { title: "Samples", help: "Those that are rejected, flagged or excluded. The file has every surveyed one.", tools: csv(job, "samples") },
    table(columns, rows, { limit: 10, whenEmpty: h("p.quiet", "There are none.") }),
  );
}

export function survey(job) {
  const { result } = job;
  const points = result.coordinates === "degrees" && download("Download GeoJSON", `${routeOf(job)}/geojson`);
  return [
    headline(job),
    caution(...result.notes),
    means(job),
    result.differences.length > 0 && differences(job),
    result.coordinates &&
      card({ title: "Map", help: "Samples from one spot are shown as their mean.", tools: points }, surveyMap(job)),
    result.cores.length > 0 && cores(job),
    doubtful(job),
  ];
}
