// Archives: choosing them, and what a version took from them.

import { EVERYTHING, get } from "../api.js";
import { counted, fixed, NONE, percent, whole, withUnit } from "../format.js";
import { card, caution, h, nextStep } from "../ui/dom.js";
import { checks } from "../ui/fields.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { tabOf } from "./dataset.js";

const FEWEST_SOILS = 30;
const READINGS = { as_it_is: "As it is", in_another_unit: "In another unit", as_a_trend: "As a trend" };

/** The other data sets of this spectral region, each with the properties that it has enough values of. */
export async function lendersTo(dataset) {
  const { items } = await get("/v1/datasets", EVERYTHING);
  return items
    .filter(({ name, region }) => name !== dataset.name && region === dataset.region)
    .map((lender) => ({ ...lender, properties: lender.properties.filter(({ labeled }) => labeled >= FEWEST_SOILS) }))
    .filter(({ properties }) => properties.length > 0);
}

/** The `borrow` of the job that trained these versions: a model's one, or a panel's several. */
export function borrowedBy(versions) {
  const archivesOf = (version) => version?.borrowed?.archives ?? [];
  const lentOwnProperty = (dataset) => (version) => archivesOf(version).some((archive) => archive.dataset === dataset && archive.property === version.property);
  const isPlain = ({ dataset, property }) => property === versions[0].property && versions.every(lentOwnProperty(dataset));
  return archivesOf(versions[0]).map((archive) => (isPlain(archive) ? archive.dataset : { dataset: archive.dataset, property: archive.property }));
}

const isAmong = (sources, source) => sources.some((other) => JSON.stringify(other) === JSON.stringify(source));

/**
 * Reads as a job's `borrow`. For one property, a lender that lacks it offers its others, such as SOC for SOM.
 * The `inherited` sources are always offered and ticked. Its `added` gives those that the user ticked besides.
 */
export function lenderChoice(lenders, wanted, inherited = [], added = []) {
  const options = lenders.flatMap(({ name, properties }) => {
    const same = properties.filter((property) => wanted.includes(property.name));
    if (same.length === wanted.length) {
      const soils = counted(Math.min(...same.map((property) => property.labeled)), "soil");
      return [[name, `${name} (${soils}${same.length === 1 && same[0].unit ? `, ${same[0].unit}` : ""})`]];
    }
    const others = wanted.length === 1 ? properties : [];
    return others.map((property) => [{ dataset: name, property: property.name }, `${name}: ${withUnit(property.label, property.unit)}, ${counted(property.labeled, "soil")}`]);
  });
  const usual = options.map(([source]) => source);
  for (const source of inherited.filter((source) => !isAmong(usual, source))) {
    options.push([source, source.property ? `${source.dataset}: ${source.property}` : source]);
  }
  const ticked = options.map(([source]) => source).filter((source) => isAmong([...inherited, ...added], source));
  const boxes = checks("Borrow from", options, ticked, "borrow");
  const help = h("p.quiet", "Soils that were analysed before can save analyses here. This data set's own values decide how much is taken.");
  return Object.assign(h(".stack", options.length > 0 && [boxes, help]), {
    read: boxes.read,
    added: () => boxes.read().filter((source) => isAmong(added, source) || !isAmong(inherited, source)),
  });
}

/** A version's notes, less the one that `borrowedCard` shows. */
export const otherNotes = ({ notes, borrowed }) => notes.filter((note) => note !== borrowed?.summary);

/** Too few local values have checked it: neither in training, nor in a correction since. */
export const isUnconfirmed = (version) => Boolean(version.borrowed?.unconfirmed_error) && !version.adjustments?.some(({ kind }) => kind !== "transfer");

export function borrowedCard(version, dataset) {
  const { borrowed } = version;
  if (!borrowed) return null;
  const columns = [
    column("Archive", (archive) => [archive.dataset, h("small", withUnit(archive.property, archive.unit))]),
    numberColumn("Soils", (archive) => whole(archive.soils)),
    column("Range", (archive) => archive.range),
    numberColumn("R² on its own sites", (archive) => fixed(archive.archive_r2, 2)),
    column("Read", (archive) => READINGS[archive.reading] ?? NONE),
    numberColumn("Share", (archive) => percent(100 * archive.share)),
  ];
  return card(
    { title: "What was borrowed" },
    isUnconfirmed(version) ? caution(borrowed.summary) : h("p", borrowed.summary),
    table(columns, borrowed.archives),
    isUnconfirmed(version) && h(".row", nextStep("Choose samples to analyse", tabOf(dataset, "suggest"))),
  );
}
