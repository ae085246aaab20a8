// A version's errors on samples that were analysed after it predicted them.

import { address, get, leaveFor, path, post } from "../api.js";
import { amount, counted, figure, moment, withUnit } from "../format.js";
import { BLUE, chart, GREY, ORANGE, rule } from "../ui/charts.js";
import { badge, card, caution, empty, h, tiles } from "../ui/dom.js";
import { check } from "../ui/fields.js";
import { form, region } from "../ui/regions.js";
import { isUnconfirmed } from "./borrowing.js";
import { periodFields } from "./period.js";

const AMBER = "#e69f00";
const LEFT_OUT = {
  trained_on: "that it was trained on",
  validated_on: "that it was validated on",
  corrected_on: "that it was corrected on",
  excluded: "excluded",
  faulty_scan: "with a faulty scan",
  flagged: "flagged",
  impossible_value: "with an impossible reference value",
  id_reused: "whose id was used for different samples",
};
const ZONES = {
  in_control: ["In control", { color: BLUE, size: 7 }],
  warning: ["Past the warning limit", { color: AMBER, size: 9, symbol: "diamond" }],
  action: ["Past the action limit", { color: ORANGE, size: 10, symbol: "x" }],
};

function plot({ points, shift, warning_limit: warning, action_limit: action }, unit) {
  const placed = points.map((point, index) => ({ ...point, position: index + 1 }));
  const through = (inZone) => ({ x: inZone.map((point) => point.position), y: inZone.map((point) => point.error) });
  const zones = [...Map.groupBy(placed, (point) => point.zone)].map(([zone, inZone]) => ({
    name: ZONES[zone][0],
    marker: ZONES[zone][1],
    mode: "markers",
    ...through(inZone),
    hover: inZone.map(
      (point) =>
        `${point.sample_id}, ${moment(point.predicted_at)}\nPredicted ${amount(point.predicted, unit)}\nMeasured ${amount(point.reference, unit)}`,
    ),
  }));
  const limits = [1, -1].flatMap((side) => [
    rule("y", side * warning, { color: AMBER, dash: "dot", width: 1.5 }),
    rule("y", side * action, { color: ORANGE }),
  ]);
  const reach = 1.12 * points.reduce((most, point) => Math.max(most, Math.abs(point.error)), action);
  return chart([{ ...through(placed), mode: "lines", line: { color: GREY, width: 1 }, hoverinfo: "skip" }, ...zones], {
    x: { title: `Check sample, in order of prediction: ${moment(points[0].predicted_at)} to ${moment(points.at(-1).predicted_at)}` },
    y: { title: withUnit("Predicted − measured", unit), range: [-reach, reach] },
    shapes: [rule("y", 0, { dash: "solid" }), ...limits, ...(shift ? [rule("x", shift.position + 0.5)] : [])],
  });
}

function correction({ model }, route, period) {
  const slope = check("Correct the slope too");
  async function act() {
    const { version } = await post(`${route}/correct`, { slope: slope.read(), ...period.read() });
    await leaveFor(address(path`/models/${model}`, { version }));
  }
  return form({ submit: "Add a bias-corrected version", style: "plain", act }, slope);
}

export function controlCard(version, route) {
  const { model, unit, dataset } = version;
  const period = periodFields();
  const body = region(async () => {
    const found = await get(path`/v1/models/${model}/performance`, { version: version.version, ...period.read() });
    const counts = Object.entries(found.left_out).map(([reason, count]) => `${count} ${LEFT_OUT[reason]}`);
    const leftOut = counts.length > 0 && h("p.quiet", `Not counted: ${counts.join(", ")}.`);
    if (!found.points.length) {
      const advice = `Have some of the samples that this version predicted analysed, and add their results to ${dataset} under the same ids.`;
      return [empty("No check samples yet", advice), leftOut];
    }
    const tested = (label, test, ideal, testUnit) =>
      test && [
        label,
        [amount(test.value, testUnit), " ", badge(test.passed ? "passed" : "failed")],
        `${ideal} ${amount(test.limit, testUnit)}`,
      ];
    const { shift } = found;
    return [
      shift && caution(`The bias went from ${amount(shift.bias_before, unit)} to ${amount(shift.bias, unit)} on ${moment(shift.since)}, at ${found.points[shift.position].sample_id}. A correction uses the samples since then.`),
      tiles(
        ["RMSE", amount(found.scores.rmse, unit), `On ${counted(found.scores.n, "check sample")}`],
        tested("Bias", found.bias, "Allowed: 0 ±", unit),
        tested("Slope", found.slope, "Allowed: 1 ±"),
        tested("SEP", found.sep, "Allowed: up to", unit),
      ),
      plot(found, unit),
      h(
        "p.quiet",
        `Dotted: the warning limits, ±${figure(found.warning_limit)}. Dashed: the action limits, ±${amount(found.action_limit, unit)}.`,
      ),
      leftOut,
      (shift || isUnconfirmed(version) || [found.bias, found.slope].some((test) => test?.passed === false)) && correction(version, route, period),
    ];
  });
  period.addEventListener("change", body.refresh);
  return card(
    { title: "Checks against the wet lab", help: "Errors on samples that the lab analysed after this version predicted them." },
    period,
    body,
  );
}
