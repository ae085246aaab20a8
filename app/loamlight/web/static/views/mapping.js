// How each table was read: its first rows under each column's role, all of which can be changed here.

import { Refusal, remove, upload } from "../api.js";
import { isAnalyst } from "../context.js";
import { counted } from "../format.js";
import { BLUE, chart } from "../ui/charts.js";
import { button, card, h, notice } from "../ui/dom.js";
import { choice } from "../ui/fields.js";
import { action } from "../ui/regions.js";
import { column, table } from "../ui/tables.js";
import { learnLabel } from "../wording.js";

const ROLES = {
  id: "Id",
  id_part: "Part of the id",
  depth: "Depth",
  date: "Sampling date",
  property: "Property",
  metadata: "Metadata",
  band: "Band",
  ignored: "Ignored",
  property_name: "Property's name",
  unit: "Unit",
  method: "Method",
  scan: "About the scan",
};
const QUANTITIES = { reflectance: "Reflectance, 0 to 1", percent: "Reflectance in percent", absorbance: "Absorbance" };
const MOST_COLUMNS = 200;

learnLabel("columns", "Roles");
learnLabel("header_row", "Header row");

export const roleName = ({ role, unit }) => ROLES[role] + (unit ? ` (${unit})` : "");

/** A table has one id, or several parts of one. So choosing either changes the others. */
function withRole(columns, header, role) {
  const changes = { [header]: { role } };
  for (const [other, about] of Object.entries(columns)) {
    if (other === header || !["id", "id_part"].includes(about.role)) continue;
    if (role === "id") changes[other] = { role: "metadata" };
    else if (role === "id_part" || about.role === "id_part") changes[other] = { role: "id_part" };
  }
  return changes;
}

function roleControls(shown, header, options) {
  const about = shown.columns[header];
  const state = (changes) => options.answer(({ columns }) => Object.entries(changes).forEach((pair) => columns.set(...pair)));
  const draft = { ...about };
  const detail = (name, parse = String) =>
    h("input", {
      value: about[name] ?? "",
      placeholder: name,
      "aria-label": `The ${name} of ${header}`,
      oninput: ({ target }) => (draft[name] = parse(target.value.trim()) || null),
      onkeydown: ({ key, target }) => key === "Enter" && target.blur(),
    });
  // Each change reads the files anew, so a name waits until its unit is typed too.
  function onfocusout({ currentTarget, relatedTarget }) {
    const isChanged = Object.keys(draft).some((name) => draft[name] !== about[name]);
    if (isChanged && !currentTarget.contains(relatedTarget)) state({ [header]: draft });
  }
  const roles = Object.entries(ROLES).map(([value, label]) => h("option", { value, selected: value === about.role }, label));
  const hasNoNumber = !/\d/.test(header);
  function onchange({ target }) {
    const changes = withRole(shown.columns, header, target.value);
    if (target.value === "band" && hasNoNumber) changes[header].wavelength = Number(prompt("Its wavelength:")) || null;
    state(changes);
  }
  return h(
    ".role",
    { onfocusout },
    h("select", { "aria-label": `The role of ${header}`, onchange }, roles),
    about.role === "property" && [detail("name"), detail("unit")],
    about.wavelength && detail("wavelength", Number),
  );
}

function grid(shown, options) {
  const headers = shown.order.slice(0, MOST_COLUMNS);
  const line = (cells, row) =>
    h("tr", h("th", { scope: "row" }, shown.sample_ids[row]), cells.slice(0, MOST_COLUMNS).map((cell) => h("td", cell)));
  const heading = (header, index) =>
    h("th", { scope: "col" }, roleControls(shown, header, options), header, h("small", shown.rows[0]?.[index]));
  const head = h("tr", h("th", { scope: "col" }, h(".role", h("strong", "Roles")), "Sample id", h("small", shown.sample_ids[0])), headers.map(heading));
  return h(".scrolls", h("table.mapping", h("thead", head), h("tbody", shown.rows.map(line))));
}

function settings(shown, options) {
  const given = options.read();
  const rows = Object.entries(shown.top_rows).map(([number, cells]) => [number, `${number}: ${cells.join(" | ").slice(0, 60)}`]);
  const sheets = [["", "Every sheet with a table"], ...shown.sheets.map((name) => [name, name])];
  const guess = shown.quantity && !given.quantity ? `Found: ${QUANTITIES[shown.quantity]}` : "Not stated";
  // Roles and corrections name headers and rows, which another sheet or header row would not have.
  function chooseSheet({ target }) {
    options.forgetAnswers();
    options.choose("sheet", target.value);
  }
  const chooseRow = ({ target }) =>
    options.answer(({ columns, headerRows }) => {
      shown.order.forEach((header) => columns.delete(header));
      headerRows.set(shown.table, Number(target.value));
    });
  return h(
    ".fields",
    shown.sheets.length > 1 && choice("Sheet to read", sheets, { value: given.sheet, onchange: chooseSheet }),
    choice("Header row", [!shown.header_row && ["", "None found"], ...rows].filter(Boolean), {
      value: String(shown.header_row),
      onchange: chooseRow,
    }),
    shown.bands > 0 &&
      choice("Band values", [["", guess], ...Object.entries(QUANTITIES)], {
        value: given.quantity,
        onchange: ({ target }) => options.choose("quantity", target.value),
      }),
  );
}

function plot({ positions, spectra }) {
  const traces = spectra.map((y) => ({ x: positions, y, mode: "lines", line: { color: BLUE, width: 1 } }));
  return chart(traces, { x: { title: "Band, as in the file" }, y: { title: "Value, as in the file" } });
}

function tableView(shown, options) {
  const forget = () => remove(`/v1/mappings/${shown.mapping}`).then(() => options.answer(() => {}));
  const rows = shown.order.length > 0 && grid(shown, options);
  return h(
    ".stack",
    h("h3", shown.table, shown.bands > 0 && h("small", ` with ${counted(shown.bands, "band")}`)),
    shown.mapping &&
      notice(h(".row", "These roles are as remembered for these headers.", isAnalyst && action("Forget them", forget))),
    settings(shown, options),
    shown.spectra.length > 0 ? h(".beside-plot", rows, plot(shown)) : rows,
  );
}

export function tableViews(tables, options) {
  const undo = () => options.answer(options.forgetAnswers);
  return [
    tables.map((shown) => tableView(shown, options)),
    options.hasAnswers() && h(".row", button("Undo my changes", undo)),
  ];
}

function unreadableCells(causes, options) {
  const cells = causes.filter(({ code }) => code === "unreadable_cell").map(({ values }) => values);
  function remedies({ table, row, column, cell }) {
    const settle = (correction) => options.answer(({ cells }) => cells.push({ table, row, ...correction }));
    const typed = h("input", { value: cell, "aria-label": `Row ${row}, column ${column} of ${table}` });
    return h(
      ".row",
      typed,
      button("Correct", () => settle({ column, text: typed.value })),
      cell !== "" && button("Skip the cell", () => settle({ column })),
      button("Skip the row", () => settle({})),
    );
  }
  const skipAll = () => options.answer((given) => given.cells.push(...cells.map(({ table, row, column }) => ({ table, row, column }))));
  const columns = [
    column("Table", (cell) => cell.table),
    column("Row", (cell) => cell.row),
    column("Column", (cell) => cell.column),
    column("Cell", remedies),
  ];
  return (
    cells.length > 0 && [
      h("h3", "Cells that cannot be read"),
      table(columns, cells, { limit: 10 }),
      cells.length > 1 && h(".row", button(`Skip these ${counted(cells.length, "cell")}`, skipAll)),
    ]
  );
}

/** The tables among a dropzone's files, with the means to settle a refusal's `causes`. Nothing if there are none. */
export async function mappingCard(zone, options, { causes = [], fields, tools } = {}) {
  const asked = upload("/v1/mappings/preview", zone.files, { ...options.fields(), ...fields });
  const { tables } = await asked.catch((error) => (error instanceof Refusal ? { tables: [] } : Promise.reject(error)));
  if (!tables.length && !options.hasAnswers()) return null;
  const help = "Change whatever was misread. Nothing is stored yet.";
  return card({ title: "How the tables are read", help, tools }, unreadableCells(causes, options), tableViews(tables, options));
}
