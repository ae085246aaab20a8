import { address, EVERYTHING, get, patch, post } from "../api.js";
import { counted, fixed, NONE, phrase } from "../format.js";
import { card, caution, csvDownload, h, linkButton } from "../ui/dom.js";
import { number } from "../ui/fields.js";
import { action, form, region } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { analysesDue, fewestAnalysed, guidance, lackOfResults, openOrder, titleOf } from "../views/order.js";
import { doubtsCard, findingsCard } from "../views/order-findings.js";
import { sampleButton } from "../views/order-sample.js";

async function workList(order, plan) {
  const [property, ...also] = order.properties.map((found) => found.property);
  const count = analysesDue(order);
  const { sample_ids: ids, notes } = await post(`${order.route}/suggestions`, { property, also, count });
  const sheet = csvDownload("Download the work list", address(`${order.route}/work-list`, { property: [property, ...also], count }));
  sheet.classList.add("primary");
  return [
    caution(...notes),
    h("p", h("strong", `${counted(ids.length, "sample")}, the most useful first: `), ids.join(", ")),
    h(".row", sheet, linkButton("Add the filled-in list", "upload"), action("Do without them", () => plan(0))),
  ];
}

async function forecast(order, plan) {
  const { half_widths, options } = await get(`${order.route}/forecast`);
  const columns = [
    column("Further analyses", ({ analyses }) => analyses || "None"),
    numberColumn("Intervals narrower by", ({ narrower_by: share }) => (share === 1 ? "All are analysed" : share ? `${Math.round(100 * share)}%` : NONE)),
    ...order.properties.map(({ property, label, unit, decimals }) =>
      numberColumn(titleOf({ label, unit }), ({ half_widths: { [property]: width } }) => (width ? `± ${fixed(width, decimals)}` : NONE)),
    ),
    column("Action", ({ analyses }) => analyses > 0 && action(`Plan ${analyses}`, () => plan(analyses))),
  ];
  const count = number("Another number", { required: true, min: 1, step: 1, size: 6 });
  return [
    table(columns, [{ analyses: 0, half_widths }, ...options], { isMarked: ({ analyses }) => analyses === analysesDue(order) }),
    form({ submit: "Plan", style: "plain", inline: true, act: () => plan(count.read()) }, count),
  ];
}

/** The suggestions serve the order as a whole, and need not hold these. */
async function unsureCard(order, changed) {
  const { items } = await get(`${order.route}/results`, { status: "review", ...EVERYTHING });
  const estimates = items.filter(({ source, sample_id: id }) => source === "estimate" && !order.to_rescan.includes(id));
  const samples = [...Map.groupBy(estimates, (result) => result.sample_id)];
  const columns = [
    column("Sample", ([id]) => sampleButton(order, id, changed)),
    column("Properties", ([, results]) => results.map((result) => result.label ?? result.property).join(", ")),
    column("Flags", ([, results]) => [...new Set(results.flatMap((result) => result.flags))].map(phrase).join(", ")),
  ];
  const help = "The report marks these as unsure. An analysis settles its own sample, and a few can confirm the whole order.";
  const ways = h(
    ".row",
    csvDownload("Download them as a work list", `${order.route}/order/work-list`),
    linkButton("Add analyses", "upload"),
    linkButton("Report them as they are", "report"),
  );
  return samples.length > 0 && card({ title: "Unsure estimates", help }, table(columns, samples, { limit: 10 }), ways);
}

export default function orderAnalyses() {
  const page = region(async () => {
    const order = await openOrder();
    if (lackOfResults(order)) return lackOfResults(order);
    const plan = (further) => patch(`${order.route}/order`, { planned_analyses: fewestAnalysed(order) + further }).then(page.refresh);
    const canAnalyse = fewestAnalysed(order) < order.samples;
    const toAnalyse = { title: "Samples to analyse", help: `For ${order.properties.map(({ label }) => label).join(", ")}.` };
    const gain = { title: "What more analyses would gain", help: "The mean interval to expect for the samples that are not analysed." };
    return [
      guidance(order),
      doubtsCard(order, page.refresh),
      analysesDue(order) > 0 && card(toAnalyse, region(() => workList(order, plan))),
      findingsCard(order),
      canAnalyse && card(gain, region(() => forecast(order, plan))),
      order.for_review > 0 && (await unsureCard(order, page.refresh)),
    ];
  });
  return page;
}
