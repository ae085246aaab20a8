// Forming samples anew from the names of their scans, with a look at the outcome first.

import { post } from "../api.js";
import { counted, NONE, setting } from "../format.js";
import { caution, dialog, h, notice } from "../ui/dom.js";
import { check, choice, dependent, group, number } from "../ui/fields.js";
import { action, region } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { inWords } from "../wording.js";

const RULES = [
  ["prefix", "Drop the scan number from each name"],
  ["runs", "Take runs in name order"],
  ["name", "Make each name its own sample"],
];
const SCANS_SHOWN = 6;

const EFFECTS = [column("Sample", (effect) => effect.sample_id), column("What else happens", ({ text }) => inWords([text]))];

const formed = (values) => [
  column("Sample", ([id]) => id),
  numberColumn("Scans", ([, scans]) => scans.length),
  column("Their names", ([, scans]) => scans.slice(0, SCANS_SHOWN).join(", ") + (scans[SCANS_SHOWN] ? ", …" : "")),
  values.size > 0 && column("Values", ([id]) => (values.has(id) ? setting(values.get(id)) : NONE)),
];

/** Of the samples with these ids, or without ids of all. */
export function askToRegroup(route, ids, onChange) {
  const rule = choice("How scans form samples", RULES);
  const length = dependent(rule, (chosen) =>
    group(chosen === "runs" ? { replicates: number("Scans in a run", { value: 3, min: 2, step: 1 }) } : {}),
  );
  const options = group({
    keep_corrections: check("Keep corrections made by hand", true),
    average_disagreeing: check("Average scans that disagree"),
  });
  const outcome = region(async () => {
    const wanted = { replicates: rule.read(), ...length.read(), ...options.read(), sample_ids: ids };
    if (wanted.replicates === "runs") return null;
    const { samples, values, withdrawn, effects } = await post(`${route}/regroupings`, { ...wanted, dry_run: true });
    const rows = Object.entries(samples);
    // Replicates often differ in a time or a cup, which should not bury the rest.
    const gravestFirst = effects.toSorted((first, second) => (first.kind === "metadata") - (second.kind === "metadata"));
    const besides = effects.length > 0 && table(EFFECTS, gravestFirst, { limit: 6 });
    if (!rows.length) return [notice(besides ? "Nothing would change." : "The scans are grouped so already."), besides];
    async function regroup() {
      await post(`${route}/regroupings`, wanted);
      box.close();
      await onChange();
    }
    const loss = `The values of ${counted(withdrawn.length, "split sample")} will be withdrawn, since they could belong to any of the scans. Add the lab sheet again afterwards.`;
    return [
      table(formed(new Map(Object.entries(values))), rows, { limit: 6 }),
      besides,
      withdrawn.length > 0 && caution(loss),
      action(`Form ${counted(rows.length, "sample")}`, regroup, "primary"),
    ];
  });
  const scope = ids ? counted(ids.length, "chosen sample") : "the whole data set";
  const box = dialog(
    "Regroup replicates",
    h("p.quiet", `For the scans of ${scope}. Nothing changes until you confirm.`),
    h(".stack", { onchange: outcome.refresh }, rule, length, options),
    outcome,
  );
}
