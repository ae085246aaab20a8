import { address, EVERYTHING, get, path, post } from "../api.js";
import { isAdmin, keyName } from "../context.js";
import { counted } from "../format.js";
import { button, card, caution, dialog, disclosure, empty, h, nextStep, notice } from "../ui/dom.js";
import { check, checks, choice, group, paragraph, text } from "../ui/fields.js";
import { form, region } from "../ui/regions.js";
import { table } from "../ui/tables.js";
import { getLaboratory } from "../views/laboratory.js";
import { guidance, lackOfResults, openOrder } from "../views/order.js";
import { reportColumn, reportRoute, STANDING_COLUMNS } from "../views/reports.js";

function noLaboratory(order) {
  const title = "The laboratory has no name and address yet";
  if (!isAdmin) return empty(title, "Every report is headed by them. Ask an admin to give them, under Admin and Laboratory.");
  return empty(title, "Every report is headed by them.", nextStep("Describe the laboratory", address("/admin/laboratory", { order: order.name })));
}

/** `latest` is the revision that this one would supersede. */
async function reportForm(order, latest, issued) {
  const before = latest && (await get(`${reportRoute(latest)}/table`)).content;
  const columns = order.metadata_columns.map((name) => [name, name]);
  const signer = latest?.created_by === keyName ? latest.authorised_by : null;
  const fields = group({
    ...(latest && { reason: paragraph("Reason for the amendment", { required: true, help: "The client reads it, beside a list of what changed." }) }),
    authorised_by: text("Authorised by", { name: "authorised_by", value: signer, required: true, maxlength: 100, help: "A name and a function" }),
    remarks: paragraph("Remarks", { value: before?.remarks, help: "For the client, such as the samples' condition" }),
    ...(columns.length > 0 && { metadata: checks("Sample details to print", columns, before?.metadata ?? []) }),
    ...(order.unscanned.length > 0 && { unscanned: check(`Report ${counted(order.unscanned.length, "sample")} without a scan too`) }),
  });
  const wanted = () => ({ remarks: "", metadata: [], ...fields.read() });

  const draft = h("a.button", { target: "_blank" }, "Read the draft");
  function follow() {
    const { metadata, ...rest } = wanted();
    const query = new URLSearchParams(rest);
    for (const column of metadata.length ? metadata : [""]) query.append("metadata", column);
    draft.href = `${order.route}/draft?${query}`;
  }
  fields.addEventListener("input", follow);
  follow();

  const act = () => post(`${order.route}/reports`, wanted()).then(issued);
  const unsure = order.for_review > 0 && caution(`The report will mark the results of ${counted(order.for_review, "sample")} as unsure or missing.`);
  return form({ submit: latest ? `Issue revision ${latest.revision + 1}` : "Issue the report", act }, fields, unsure, h(".row", draft));
}

function askToWithdraw(report, changed) {
  const fields = group({ reason: paragraph("Reason for the withdrawal", { required: true }) });
  async function act() {
    await post(`${reportRoute(report)}/withdrawal`, fields.read());
    box.close();
    await changed();
  }
  const advice = h("p", "The client can still read it, under a stamp that gives your reason. Only a new revision can take its place.");
  const box = dialog(`Withdraw revision ${report.revision}`, advice, form({ submit: "Withdraw", style: "danger", act }, fields));
}

async function archiveCard(order) {
  const [{ model, version }] = order.properties;
  const [{ items }, { dataset: trainedOn }] = await Promise.all([
    get("/v1/datasets", { orders: false, ...EVERYTHING }),
    get(path`/v1/models/${model}/versions/${version}`),
  ]);
  const dataset = choice("Archive", items.map(({ name }) => [name, name]), { value: trainedOn, name: "dataset" });
  async function act() {
    const { samples_added: samples, values, notes } = await post(`${order.route}/archivings`, { dataset: dataset.read() });
    const added = `${counted(samples, "sample")} and ${counted(values.added + values.replaced, "value")}`;
    return h("div", notice(`${dataset.read()} gained ${added}. Train on it again to learn from them.`), caution(...notes));
  }
  const help = "Copies the analysed samples into one of the lab's own data sets, without the client's details.";
  return items.length > 0 && card({ title: "Add to the archive", help }, form({ submit: "Add the analysed samples", style: "plain", inline: true, act }, dataset));
}

export default function orderReport() {
  const page = region(async () => {
    const order = await openOrder();
    const [{ items: revisions }, laboratory] = await Promise.all([get("/v1/reports", { order: order.name, ...EVERYTHING }), getLaboratory()]);
    const [latest] = revisions;
    if (!latest && lackOfResults(order)) return lackOfResults(order);
    if (!laboratory) return card({}, noLaboratory(order));
    const isIssued = order.state === "issued";
    const issuing = await reportForm(order, latest, page.refresh);
    const withdraw = latest?.standing === "current" && button("Withdraw…", () => askToWithdraw(latest, page.refresh), { class: "danger" });
    const help = "Once issued, a revision never changes, and the client's key can read it.";
    return [
      guidance(order),
      !isIssued && card({ title: latest ? "Amend the report" : "The report", help }, issuing),
      latest && card({ title: "Revisions", tools: withdraw }, table([reportColumn, ...STANDING_COLUMNS], revisions), isIssued && disclosure("Amend the report", issuing)),
      isIssued && order.properties.some(({ analysed }) => analysed) && (await archiveCard(order)),
    ];
  });
  return page;
}
