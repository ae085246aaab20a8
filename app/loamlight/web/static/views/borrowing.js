// Archives: choosing them, what a version took from them, and the curve with and without them.

import { EVERYTHING, get } from "../api.js";
import { amount, counted, figure, fixed, NONE, percent, whole, withUnit } from "../format.js";
import { chart, series } from "../ui/charts.js";
import { card, caution, h, nextStep } from "../ui/dom.js";
import { checks } from "../ui/fields.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { tabOf } from "./dataset.js";
import { scoreColumns } from "./scores.js";
import { rowsCard } from "./study-rows.js";

const FEWEST_SOILS = 30;
const READINGS = { as_it_is: "As it is", in_another_unit: "In another unit", as_a_trend: "As a trend" };
const CURVES = { auto: "Alone", auto_borrowing: "With the archive" };

/** The other data sets of this spectral region, each with the properties that it has enough values of. */
export async function lendersTo(dataset) {
  const { items } = await get("/v1/datasets", EVERYTHING);
  return items
    .filter(({ name, region }) => name !== dataset.name && region === dataset.region)
    .map((own) => ({ ...own, properties: own.properties.filter(({ labeled }) => labeled >= FEWEST_SOILS) }))
    .filter(({ properties }) => properties.length > 0);
}

/** Reads as a job's `borrow`. For one property, a lender that lacks it offers its others, such as SOC for SOM. */
export function lenderChoice(lenders, wanted, chosen = []) {
  const isSame = (first, second) => (first.dataset ?? first) === (second.dataset ?? second) && (!second.property || first.property === second.property);
  const options = lenders.flatMap(({ name, properties }) => {
    const same = properties.filter((own) => wanted.includes(own.name));
    if (same.length === wanted.length) {
      const soils = counted(Math.min(...same.map((own) => own.labeled)), "soil");
      return [[name, `${name} (${soils}${same.length === 1 && same[0].unit ? `, ${same[0].unit}` : ""})`]];
    }
    const others = wanted.length === 1 ? properties : [];
    return others.map((own) => [{ dataset: name, property: own.name }, `${name}: ${withUnit(own.label, own.unit)}, ${counted(own.labeled, "soil")}`]);
  });
  const isChosen = (value) => chosen.some((source) => isSame(source, value));
  const boxes = checks("Borrow from", options, options.map(([value]) => value).filter(isChosen));
  const help = h("p.quiet", "Soils that were analysed before can save analyses here. This data set's own values decide how much is taken.");
  return Object.assign(h(".stack", options.length > 0 && [boxes, help]), { read: boxes.read });
}

/** A version's notes, less the one that `borrowedCard` shows. */
export const otherNotes = ({ notes, borrowed }) => notes.filter((note) => note !== borrowed?.summary);

/** Too few local values have checked it: neither in training, nor in a correction since. */
export const isUnconfirmed = (version) => Boolean(version.borrowed?.unconfirmed_error) && !version.adjustments?.some(({ kind }) => kind !== "transfer");

export function borrowedCard(version, dataset) {
  const { borrowed } = version;
  if (!borrowed) return null;
  const columns = [
    column("Archive", (own) => [own.dataset, h("small", withUnit(own.property, own.unit))]),
    numberColumn("Soils", (own) => whole(own.soils)),
    column("Range", (own) => own.range),
    numberColumn("R² on its own sites", (own) => fixed(own.archive_r2, 2)),
    column("Read", (own) => READINGS[own.reading] ?? NONE),
    numberColumn("Share", (own) => percent(100 * own.share)),
  ];
  return card(
    { title: "What was borrowed" },
    isUnconfirmed(version) ? caution(borrowed.summary) : h("p", borrowed.summary),
    table(columns, borrowed.archives),
    isUnconfirmed(version) && h(".row", nextStep("Choose samples to analyse", tabOf(dataset, "suggest"))),
  );
}

/** How few analyses with the archive match the most that were tried without it. */
function saving(rows, unit) {
  const error = (row) => row.metrics.validation.rmse;
  const most = rows.findLast((row) => row.method === "auto");
  if (!most) return null;
  const match = rows.find((row) => row.method === "auto_borrowing" && error(row) <= error(most));
  const alone = `${whole(most.labeled)} analyses alone give an error of ${amount(error(most), unit)}.`;
  const borrowing = match?.labeled < most.labeled
    ? `With the archive, ${whole(match.labeled)} give ${figure(error(match))}.`
    : "The archive does not reach that with fewer.";
  return h("p", `${alone} ${borrowing}`);
}

export function borrowingCurve(job, unit) {
  const { rows, validation, notes } = job.result;
  const traces = Object.entries(CURVES).map(([method, name], index) => {
    const own = rows.filter((row) => row.method === method);
    return { name, x: own.map((row) => row.labeled), y: own.map((row) => row.metrics.validation.rmse), ...series(index, "solid") };
  });
  const axes = { x: { title: "Number of analyses" }, y: { title: withUnit("RMSE", unit) } };
  return [
    card(
      { title: "Error with and without the archive", help: `On the same ${counted(validation.length, "sample")} throughout.` },
      saving(rows, unit),
      chart(traces, axes),
    ),
    caution(...notes),
    rowsCard(job, [
      numberColumn("Analyses", (row) => row.labeled),
      column("Model", (row) => CURVES[row.method]),
      ...scoreColumns((row) => row.metrics.validation, unit),
      numberColumn("Gain", (row) => percent(row.gain)),
    ]),
  ];
}
