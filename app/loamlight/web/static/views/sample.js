// One sample's scans, and the way to exclude or restore it.

import { get, path, post } from "../api.js";
import { bandsOf, positions } from "../bands.js";
import { setting } from "../format.js";
import { chart, COLOURS, spectrum, usualRange } from "../ui/charts.js";
import { caution, facts, h } from "../ui/dom.js";
import { text } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { quantityAfter } from "./recipe.js";

export const exclude = (route, ids, reason) => post(`${route}/exclusions`, { sample_ids: ids, reason });
export const restore = (route, ids) => post(`${route}/restorations`, { sample_ids: ids });

/** `behind` are traces to compare its scans with. */
export function scansPlot(sample, behind = []) {
  const { axis, recipe, value } = bandsOf(sample);
  const scans = sample.reflectance.map((values, index) =>
    spectrum(
      positions(sample),
      values.map(value),
      { color: COLOURS[index % COLOURS.length], width: 2 },
      { name: sample.scans[index].name },
    ),
  );
  const isWild = sample.reflectance.flat().some((value) => Math.abs(value) > 1.5);
  const range = !recipe.length && (isWild || usualRange(behind.map(({ y }) => y))) ? [0, 1.05] : undefined;
  return chart([...behind, ...scans], { x: axis, y: { title: quantityAfter(recipe), range } });
}

export function exclusion(route, { sample_id: id, excluded }, { onChange, usualReason }) {
  if (excluded) {
    const why = h(".notice.caution", `Excluded from modelling: ${excluded}`);
    return [why, action("Restore", () => restore(route, [id]).then(onChange))];
  }
  const reason = text("Reason to exclude it", { required: true, value: usualReason });
  return form({ submit: "Exclude", inline: true, act: () => exclude(route, [id], reason.read()).then(onChange) }, reason);
}

export async function sampleView(route, id, { behind, ...options }) {
  const sample = await get(route + path`/samples/${id}`);
  const known = { Values: sample.references, Metadata: sample.metadata };
  return [
    scansPlot(sample, behind),
    facts(
      ["Files", [...new Set(sample.scans.map((scan) => scan.file_name ?? "sent as JSON"))].join(", ")],
      ...Object.entries(known).map(([label, values]) => setting(values) && [label, setting(values)]),
    ),
    caution(...sample.scans.flatMap((scan) => scan.warnings)),
    exclusion(route, sample, options),
  ];
}
