// Forming samples anew from the names of their scans, with a look at the outcome first.

import { post } from "../api.js";
import { counted } from "../format.js";
import { caution, dialog, h, notice } from "../ui/dom.js";
import { choice, dependent, group, number } from "../ui/fields.js";
import { action, region } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";

const RULES = [
  ["prefix", "Drop the scan number from each name"],
  ["runs", "Take runs in name order"],
  ["name", "Make each name its own sample"],
];
const SCANS_SHOWN = 6;

const COLUMNS = [
  column("Sample", ([id]) => id),
  numberColumn("Scans", ([, scans]) => scans.length),
  column("Their names", ([, scans]) => scans.slice(0, SCANS_SHOWN).join(", ") + (scans[SCANS_SHOWN] ? ", …" : "")),
];

/** Of the samples with these ids, or without ids of all. */
export function askToRegroup(route, ids, onChange) {
  const rule = choice("How scans form samples", RULES);
  const length = dependent(rule, (chosen) =>
    group(chosen === "runs" ? { replicates: number("Scans in a run", { value: 3, min: 2, step: 1 }) } : {}),
  );
  const outcome = region(async () => {
    const wanted = { replicates: rule.read(), ...length.read(), sample_ids: ids };
    if (wanted.replicates === "runs") return null;
    const { samples, withdrawn } = await post(`${route}/regroupings`, { ...wanted, dry_run: true });
    const rows = Object.entries(samples);
    if (!rows.length) return notice("The scans are grouped so already.");
    async function regroup() {
      await post(`${route}/regroupings`, wanted);
      box.close();
      await onChange();
    }
    const loss = `The values of ${counted(withdrawn.length, "split sample")} will be withdrawn, since they could belong to any of the scans. Add the lab sheet again afterwards.`;
    return [
      table(COLUMNS, rows, { limit: 6 }),
      withdrawn.length > 0 && caution(loss),
      action(`Form ${counted(rows.length, "sample")}`, regroup, "primary"),
    ];
  });
  const scope = ids ? counted(ids.length, "chosen sample") : "the whole data set";
  const box = dialog(
    "Regroup replicates",
    h("p.quiet", `For the scans of ${scope}. Nothing changes until you confirm.`),
    h(".stack", { onchange: outcome.refresh }, rule, length),
    outcome,
  );
}
