// What every page of a data set starts from.

import { get, path } from "../api.js";
import { query, subject } from "../context.js";
import { counted, whole, withUnit } from "../format.js";
import { card, empty, heading, linkButton, nextStep } from "../ui/dom.js";
import { choice } from "../ui/fields.js";

export const FEWEST_LABELS = 10;
/** Numbers that are stored as properties, though a survey only reads them. */
export const FROM_FIELD_SHEET = /density|(^|[^a-z])(bd|coarse fragments?|rock fragments?|stones?|gravel|area|stratum)($|[^a-z])/;

export const routeOf = (name) => path`/v1/datasets/${name}`;
export const tabOf = (name, tab) => path`/datasets/${name}/${tab}`;

/** The data set with its `route` and chosen `property`, which holds across its tabs. Also writes the heading. */
export async function openDataset({ byProperty = true } = {}) {
  const dataset = await get(routeOf(subject.dataset));
  const memory = `property of ${dataset.name}`;
  if (query.has("property")) sessionStorage.setItem(memory, query.get("property"));
  const analysed = dataset.properties.filter(({ name }) => !FROM_FIELD_SHEET.test(name));
  const property =
    dataset.properties.find(({ name }) => name === sessionStorage.getItem(memory)) ??
    (analysed.length > 0 ? analysed : dataset.properties).toSorted((first, second) => second.labeled - first.labeled)[0];
  // Once shown, it stays chosen, though an upload gives another more values.
  if (byProperty && analysed.includes(property)) sessionStorage.setItem(memory, property.name);

  function onchange({ target }) {
    sessionStorage.setItem(memory, target.value);
    location.assign(location.pathname);
  }
  const options = dataset.properties.map(({ name, label, unit }) => [name, withUnit(label, unit)]);
  const parts = [
    dataset.client,
    counted(dataset.samples, "sample"),
    dataset.scans !== dataset.samples && counted(dataset.scans, "scan"),
    dataset.wavenumber_range ?? dataset.range,
    dataset.excluded && `${whole(dataset.excluded)} excluded`,
    dataset.waiting && `${whole(dataset.waiting)} waiting for a scan`,
  ];
  heading({
    summary: parts.filter(Boolean).join(" · "),
    tools: byProperty && property && choice("Property", options, { value: property.name, onchange }),
  });
  return { ...dataset, property, route: routeOf(dataset.name) };
}

/** What to show instead of a page that needs scans, if there are none. */
export const lackOfScans = (dataset) =>
  dataset.samples === 0 &&
  card(
    {},
    empty(
      "No scans yet",
      "Drop in a folder of scans, with a lab sheet if you have one.",
      nextStep("Add data", "upload"),
    ),
  );

/** The same for a page that needs reference values. */
export function lackOfLabels(dataset) {
  const labeled = dataset.property?.labeled ?? 0;
  if (labeled >= FEWEST_LABELS) return false;
  const advice = `A calibration needs at least ${FEWEST_LABELS} scanned samples with a lab result, and there are ${labeled}.`;
  const ways = [nextStep("Choose samples to analyse", "suggest"), linkButton("Add a lab sheet", "upload")];
  return lackOfScans(dataset) || card({}, empty("More reference values are needed", advice, ways));
}
