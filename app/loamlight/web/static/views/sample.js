// One sample's scans, and the way to exclude or restore it.

import { get, path, post } from "../api.js";
import { bandsOf, positions } from "../bands.js";
import { setting } from "../format.js";
import { chart, COLOURS, spectrum, usualRange } from "../ui/charts.js";
import { caution, facts } from "../ui/dom.js";
import { text } from "../ui/fields.js";
import { action, form } from "../ui/regions.js";
import { quantityAfter } from "./recipe.js";

export const exclude = (route, ids, reason) => post(`${route}/exclusions`, { sample_ids: ids, reason });
export const restore = (route, ids) => post(`${route}/restorations`, { sample_ids: ids });

/** `behind` are traces to compare its scans with. */
export async function sampleView(route, id, { onChange, usualReason, behind = [] }) {
  const sample = await get(route + path`/samples/${id}`);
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
  const reason = text("Reason", { required: true, value: usualReason });
  const known = { Values: sample.references, Metadata: sample.metadata };
  return [
    chart([...behind, ...scans], { x: axis, y: { title: quantityAfter(recipe), range } }),
    facts(
      ["Files", [...new Set(sample.scans.map((scan) => scan.file_name ?? "sent as JSON"))].join(", ")],
      ...Object.entries(known).map(([label, values]) => setting(values) && [label, setting(values)]),
    ),
    caution(...sample.scans.flatMap((scan) => scan.warnings)),
    sample.excluded
      ? [
          caution(`Excluded from modelling: ${sample.excluded}`),
          action("Restore", () => restore(route, [id]).then(onChange)),
        ]
      : form(
          { submit: "Exclude", inline: true, act: () => exclude(route, [id], reason.read()).then(onChange) },
          reason,
        ),
  ];
}
