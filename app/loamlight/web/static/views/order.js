// What every page of an order starts from: where it stands, and what it needs next.

import { get, path } from "../api.js";
import { subject } from "../context.js";
import { counted, phrase, whole } from "../format.js";
import { card, empty, h, heading, nextStep } from "../ui/dom.js";
import { routeOf } from "./dataset.js";

const MOST_NAMED = 8;

export const orderTab = (name, tab) => path`/orders/${name}/${tab}`;

const listed = (ids) => ids.slice(0, MOST_NAMED).join(", ") + (ids.length > MOST_NAMED ? ` and ${whole(ids.length - MOST_NAMED)} more` : "");

/** As the report heads it. */
export const titleOf = ({ label, property, unit }) => (label ?? property) + (unit ? ` (${unit})` : "");

export const fewestAnalysed = (order) => Math.min(...order.properties.map(({ analysed }) => analysed));
export const analysesDue = (order) => Math.max(0, Math.min(order.planned_analyses, order.samples) - fewestAnalysed(order));

const STEPS = {
  upload_scans: { label: "Add scans", tab: "upload", why: () => "The order has no scans yet." },
  rescan: {
    label: "Add rescans",
    tab: "upload",
    why: (order) => `There is no sound scan of ${listed(order.to_rescan)}. Add one under the same id, or exclude the sample.`,
  },
  analyse: {
    label: "Analyse samples",
    tab: "analyses",
    why: (order) =>
      analysesDue(order)
        ? `The order waits for the analyses of ${counted(analysesDue(order), "sample")}.`
        : "Some estimates are unsure. Analyse samples, or report them as they are.",
  },
  check_analyses: {
    label: "Check the analyses",
    tab: "analyses",
    why: () => "An analysis is in doubt, and moves no other result until it is corrected or accepted.",
  },
  issue: { label: "Issue the report", tab: "report", why: () => "The results are ready to be reported." },
  amend: { label: "Amend the report", tab: "report", why: () => "The order has changed since its report was issued." },
};
const DONE = { label: "Open the report", tab: "report", why: (order) => `Report ${order.report_number} holds the current results.` };

export const stepOf = (order) => STEPS[order.next_step] ?? DONE;

/** What the order needs, with a button that leads there. */
export function guidance(order) {
  const { label, tab, why } = stepOf(order);
  const address = orderTab(order.name, tab);
  const isSound = [null, "issue", "upload_scans"].includes(order.next_step);
  return h(
    isSound ? ".notice.guidance" : ".notice.caution.guidance",
    h("p", h("strong", `${phrase(order.state)}. `), why(order)),
    !location.pathname.endsWith(`/${tab}`) && nextStep(label, address),
  );
}

/** The order, with its data set's `route`. */
export async function getOrder() {
  const route = routeOf(subject.dataset);
  return { ...(await get(`${route}/order`)), route };
}

/** Also writes the heading. */
export async function openOrder() {
  const order = await getOrder();
  const report = order.report_number && `report ${order.report_number}, revision ${order.revision}`;
  heading({ summary: [order.client, counted(order.samples, "sample"), report].filter(Boolean).join(" · ") });
  return order;
}

/** What to show instead of a page that needs results, if there are none. */
export const lackOfResults = (order) =>
  order.next_step === "upload_scans" &&
  card({}, empty("No results yet", "They appear as soon as the samples are scanned.", nextStep("Add scans", "upload")));
