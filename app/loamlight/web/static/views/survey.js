// A survey's result. One that an earlier release stored lacks the newer fields.

import { address, path } from "../api.js";
import { amount, counted, exact, figure, NONE, phrase, setting, whole, withUnit } from "../format.js";
import { badge, card, caution, csvDownload, download, facts, h, tiles } from "../ui/dom.js";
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

const relative = (row) => (row.relative_uncertainty == null ? NONE : `±${figure(100 * row.relative_uncertainty)}%`);
const CORRECTION = numberColumn("Correction in it", (row) => figure(row.workings?.correction));
const isOnMass = ({ stock }) => stock?.comparison === "equivalent_mass";
const fixedDepth = (result) =>
  isOnMass(result) && numberColumn(`To ${exact(result.stock_depth_cm)} cm`, (row) => figure(row.fixed_depth?.value));

/** Each campaign and the change, or else the whole. */
function headline(job) {
  const { rows, differences, unit, level, stock_depth_cm: depth, campaigns = [] } = job.result;
  const interval = (row) => `${exact(100 * level)}% interval for the area: ${span(row.lower, row.upper)}`;
  const led = campaigns.length > 0 ? rows.filter((row) => campaigns.includes(row.group)) : rows.slice(-1);
  const change = differences.find(({ first, second }) => campaigns.includes(first) && campaigns.includes(second));
  const total = (change ?? led.at(-1)).total;
  const tonnes = total && (total.tonnes_co2 ?? total.tonnes);
  const stock = isOnMass(job.result) ? "on equivalent soil mass" : `to ${exact(depth)} cm`;
  const tools = [
    h("a.button", { href: `${routeOf(job)}/report`, target: "_blank" }, "Printable report"),
    rows.at(-1).workings && download("Verifier's workbook", `${routeOf(job)}/workbook`),
  ];
  return card(
    { title: depth ? `Stock of ${job.request.property} ${stock}` : `Mean ${job.request.property}`, tools },
    tiles(
      ...led.map((row) => [row.group ?? "The whole", amount(row.mean, unit), interval(row)]),
      change && [`Change, ${change.first} to ${change.second}`, amount(change.difference, unit), interval(change)],
      change?.fixed_depth && [`Change to a fixed ${exact(depth)} cm`, amount(change.fixed_depth.value, unit), "Compaction counts as a gain here."],
      total && [
        `${change ? "Change" : "Total"} on ${exact(total.area_ha)} ha`,
        amount(tonnes.value, total.tonnes_co2 ? "t CO₂" : "t"),
        interval(tonnes),
      ],
    ),
  );
}

function design(job) {
  const { rows, basis, draws, excluded, sampling_unit: samplingUnit, strata = [], filtered_out: left, served_model: model } = job.result;
  const all = rows.at(-1);
  const worth = all.analysed > 0 ? `, as precise as ${whole(all.equivalent_analyses)} analyses alone` : "";
  const areas = new Map(strata.filter((row) => row.stratum && row.area_ha).map((row) => [row.stratum, row.area_ha]));
  const filters = Object.keys(job.request.where ?? {}).length > 0 && `Only samples with ${setting(job.request.where)}`;
  return card(
    { title: "Design", help: "The area's intervals hold if the sampling units are a random sample of it, or of each stratum." },
    facts(
      ["Samples", `${whole(all.scanned)} scanned and ${whole(all.analysed)} analysed${worth}`],
      model && ["Estimates", `The order's results, from ${model}`],
      ["Sampling units", `${whole(all.sampling_units)}, ${samplingUnit ? `by ${samplingUnit}` : "each on its own"}`],
      ["Strata", areas.size > 0 ? `${areas.size}, weighted by area` : "None"],
      ["Intervals", BASES[basis].join(". ")],
      ...draws.map((draw) => [`Random draw ${draw.id}`, `Seed ${draw.seed}, by ${draw.created_by}`]),
      ["Filters", filters ? `${filters}${left ? `, which leaves out ${whole(left)}` : ""}` : "None"],
      ["Excluded", counted(Object.keys(excluded).length, "sample")],
    ),
  );
}

function means(job) {
  const { rows, unit, by, campaigns = [] } = job.result;
  const columns = [
    column(by ?? "Group", (row) => row.group ?? (campaigns.length > 0 ? "All campaigns" : h("strong", "The whole"))),
    ...["scanned", "analysed", "flagged", "rejected"].map((name) => numberColumn(phrase(name), (row) => whole(row[name]))),
    numberColumn(withUnit("Mean", unit), (row) => h("strong", figure(row.mean))),
    ...INTERVALS,
    numberColumn("Relative uncertainty", relative),
    CORRECTION,
    fixedDepth(job.result),
    rows.some((row) => row.litter != null) && numberColumn("Litter, apart", (row) => figure(row.litter)),
    BASIS,
  ];
  const help =
    "The scanned samples' interval is for the mean that the lab would find if it analysed them all. The area's adds the error of sampling. The correction is for the bias that the analyses show in the estimates.";
  const tools = csvDownload("Download CSV", address(jobRoute(job), { format: "csv" }));
  return card({ title: "Means", help, tools }, table(columns, rows));
}

function differences(job) {
  const columns = [
    column("From", (row) => row.first),
    column("To", (row) => row.second),
    numberColumn(withUnit("Difference", job.result.unit), (row) => h("strong", figure(row.difference))),
    ...INTERVALS,
    CORRECTION,
    fixedDepth(job.result),
    numberColumn("Pairs", (row) => whole(row.pairs)),
    numberColumn("Smallest detectable", (row) => figure(row.detectable_change)),
    BASIS,
  ];
  const help =
    "An interval that holds zero does not show a change. A true change of the smallest detectable size would be shown by four surveys in five.";
  return card({ title: "Differences", help, tools: csv(job, "differences") }, table(columns, job.result.differences));
}

function totals({ result, request }) {
  const rows = [...result.rows, ...result.differences].filter((row) => row.total);
  const bounded = (label, field) => [
    numberColumn(label, (row) => h("strong", figure(row.total[field].value))),
    numberColumn("Interval", (row) => span(row.total[field].lower, row.total[field].upper)),
  ];
  const columns = [
    column(result.by ?? "Group", (row) => (row.first ? `${row.first} to ${row.second}` : (row.group ?? "The whole"))),
    numberColumn("Area (ha)", (row) => exact(row.total.area_ha)),
    ...bounded(`${request.property} (t)`, "tonnes"),
    ...(rows[0]?.total.tonnes_co2 ? bounded("CO₂ (t)", "tonnes_co2") : []),
    numberColumn("Relative uncertainty", relative),
  ];
  return rows.length > 0 && card({ title: "Totals" }, table(columns, rows));
}

function effort({ effort: needs, unit, stock, differences }) {
  const units = stock ? "cores" : "sampling units";
  const more = (count, help) => (count === null ? ["Not enough", "No number of them alone would do."] : [whole(count), help]);
  const doubled = needs.analyses > 0 ? "twice the analyses" : "a first analysis";
  const twice = `Twice the ${units} would detect ${amount(needs.with_twice_the_units, unit)}, and ${doubled} ${amount(needs.with_twice_the_analyses, unit)}.`;
  const help = `${differences.length > 0 ? "This design" : "A repeat of this survey at new points"} detects ${amount(needs.detectable_change, unit)} four times in five.`;
  return card(
    { title: `To detect a change of ${amount(needs.change, unit)}`, help },
    tiles(
      [`More ${units} alone`, ...more(needs.more_sampling_units, `Each time, besides the ${whole(needs.sampling_units)}. They are only scanned.`)],
      ["More analyses alone", ...more(needs.more_analyses, `Of the present samples, besides the ${whole(needs.analyses)}`)],
      needs.more_of_both && ["More of both", needs.more_of_both.map(whole).join(" and "), `More ${units} each time, and more analyses`],
      ["What helps more", phrase(needs.helps_more === "analyses" ? "analyses" : units), twice],
    ),
  );
}

function strata(job) {
  const { result } = job;
  const columns = [
    column("Stratum", (row) => row.stratum ?? "The whole"),
    result.campaigns.length > 0 && column("Campaign", (row) => row.campaign ?? NONE),
    numberColumn("Area (ha)", (row) => exact(row.area_ha)),
    numberColumn(result.stock ? "Cores" : "Samples", (row) => whole(row.count)),
    numberColumn(withUnit("Mean", result.unit), (row) => figure(row.mean)),
    isOnMass(result) && numberColumn("Reference mass (t/ha)", (row) => figure(row.reference_mass)),
  ];
  return card({ title: "Strata", help: "Before any correction.", tools: csv(job, "strata") }, table(columns, result.strata, { limit: 10 }));
}

function cores(job) {
  const { result } = job;
  const columns = [
    column("Core", (row) => row.core),
    result.by && column(result.by, (row) => row.group ?? NONE),
    result.cores[0].stratum && column("Stratum", (row) => row.stratum),
    numberColumn("Layers", (row) => row.layers),
    numberColumn("Stock (t/ha)", (row) => figure(row.stock)),
    isOnMass(result) && numberColumn(`To ${exact(result.stock_depth_cm)} cm`, (row) => figure(row.fixed_depth_stock)),
  ];
  return card({ title: "Cores", help: "Before any correction.", tools: csv(job, "cores") }, table(columns, result.cores, { limit: 10 }));
}

function doubtful(job) {
  const { samples, excluded } = job.result;
  const rows = [
    ...samples.filter((sample) => sample.layer?.doubt).map((sample) => [sample.sample_id, "review", phrase(sample.layer.doubt)]),
    ...["rejected", "review"]
      .flatMap((status) => samples.filter((sample) => sample.status === status && sample.counted !== false))
      .map((sample) => [sample.sample_id, sample.status, sample.flags.map(phrase).join(", ")]),
    ...Object.entries(excluded).map(([id, reason]) => [id, "excluded", reason]),
  ];
  const columns = [column("Sample", ([id]) => id), column("Status", (row) => badge(row[1])), column("Why", (row) => row[2])];
  return card(
    { title: "Samples", help: "Those that are implausible, rejected, flagged or excluded. The file has every surveyed one.", tools: csv(job, "samples") },
    table(columns, rows, { limit: 10, whenEmpty: h("p.quiet", "There are none.") }),
  );
}

export function survey(job) {
  const { result } = job;
  const points = result.coordinates === "degrees" && download("Download GeoJSON", `${routeOf(job)}/geojson`);
  return [
    headline(job),
    caution(...result.notes),
    design(job),
    means(job),
    result.differences.length > 0 && differences(job),
    totals(job),
    result.effort && effort(result),
    result.strata?.length > 0 && strata(job),
    result.coordinates &&
      card({ title: "Map", help: "Samples from one spot are shown as their mean.", tools: points }, surveyMap(job)),
    result.cores.length > 0 && cores(job),
    doubtful(job),
  ];
}
