import { address, get } from "../api.js";
import { counted, figure, phrase, whole, withUnit } from "../format.js";
import { BLUE, chart } from "../ui/charts.js";
import { card, caution, csvDownload, empty, h, linkButton, nextStep, tiles } from "../ui/dom.js";
import { check, choice } from "../ui/fields.js";
import { region } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { lackOfScans, openDataset } from "../views/dataset.js";
import { recipeEditor } from "../views/recipe.js";
import { scorePlot } from "../views/score-plot.js";
import { meanSpectraPlot, spectraPlot, startsWithSpike } from "../views/spectra.js";

const SPECTRA_DRAWN = 80;
const MOST_READ_UNASKED = 5000; // mean spectra read every labeled spectrum
const STATISTICS = {
  min: "Least",
  q1: "Q1",
  median: "Median",
  mean: "Mean",
  q3: "Q3",
  max: "Greatest",
  sd: "SD",
  skewness: "Skewness",
  kurtosis: "Kurtosis",
};

const asText = (recipe) => (typeof recipe === "string" ? recipe : JSON.stringify(recipe));

async function pools({ route, property, excluded }) {
  const count = async (filter) => (await get(`${route}/samples`, { excluded: false, limit: 1, ...filter })).total;
  const [all, labeled] = await Promise.all([count(), property ? count({ property: property.name, labeled: true }) : 0]);
  return tiles(
    ["Labeled pool", whole(labeled), property ? `With a value of ${property.label}` : "No lab results yet"],
    ["Unlabeled pool", whole(all - labeled), "Scanned, but not analysed"],
    ["Excluded", whole(excluded), "Left out of modelling"],
    property?.laboratory_error != null && [
      withUnit("Laboratory error", property.unit),
      figure(property.laboratory_error),
      `From ${counted(property.duplicated, "duplicated sample")}`,
    ],
  );
}

function histogram({ histogram_edges: edges, histogram_counts: counts, label, unit }) {
  const bars = {
    type: "bar",
    x: counts.map((_, bin) => (edges[bin] + edges[bin + 1]) / 2),
    y: counts,
    hover: counts.map(
      (count, bin) => `${figure(edges[bin])} to ${figure(edges[bin + 1])}: ${counted(count, "sample")}`,
    ),
    marker: { color: BLUE },
  };
  return chart([bars], { x: { title: withUnit(label, unit) }, y: { title: "Number of samples" }, bargap: 0.06 });
}

function statisticsCard({ route, property }, unsplit) {
  const split = check("Split two to one by Kennard-Stone");
  const columns = [
    column("Set", (row) => phrase(row.set)),
    numberColumn("Samples", (row) => whole(row.n)),
    ...Object.entries(STATISTICS).map(([name, label]) => numberColumn(label, (row) => figure(row[name]))),
  ];
  const body = region(async () => {
    const wanted = { property: property.name, fraction: split.read() ? 2 / 3 : 0 };
    const { rows } = await (split.read() ? get(`${route}/statistics`, wanted) : unsplit);
    const csv = (label, name) => csvDownload(label, address(`${route}/${name}`, { ...wanted, format: "csv" }));
    return [
      table(columns, rows),
      h(".row", csv("Download CSV", "statistics"), split.read() && csv("Download the split", "split")),
    ];
  });
  split.addEventListener("change", body.refresh);
  return card({ title: withUnit(`Statistics of ${property.label}`, property.unit), tools: split }, body);
}

export default async function explore() {
  const dataset = await openDataset();
  if (lackOfScans(dataset)) return lackOfScans(dataset);
  const { route, property } = dataset;
  const isLabeled = property?.labeled > 0;
  const recipe = recipeEditor({ dataset });
  const colour = choice("Colour by", [
    ["value", "Value"],
    ["class", "Class"],
  ]);
  const byClass = () => colour.read() === "class";
  const wanted = () => ({ property: property?.name, recipe: asText(recipe.read()) });

  const spectra = region(async () => {
    const found = await get(`${route}/spectra`, { ...wanted(), limit: SPECTRA_DRAWN });
    const drawn = h(
      "small",
      `${whole(found.samples.length)} of ${counted(found.total, "sample")} are drawn. Drag to zoom.`,
      startsWithSpike(recipe.read()) && " The derivative's first bands run off the plot; double-click to see them.",
    );
    return [spectraPlot(found, property, recipe.read(), byClass()), drawn, caution(...found.notes)];
  });
  // On a large data set the other plots would slow the first one down.
  const getLater = (name, parameters) => spectra.ready.then(() => get(`${route}/${name}`, parameters));
  const showMeans = check("Show", property?.labeled <= MOST_READ_UNASKED);
  const means = region(async () => {
    if (!isLabeled || !showMeans.read()) return null;
    const grouped = { ...wanted(), by: byClass() ? "class" : "quartile" };
    return [
      meanSpectraPlot(await getLater("mean-spectra", grouped), property, recipe.read(), byClass()),
      h(".row", csvDownload("Download CSV", address(`${route}/mean-spectra`, { ...grouped, format: "csv" }))),
    ];
  });
  for (const control of [recipe, colour]) control.addEventListener("change", spectra.refresh);
  for (const control of [recipe, colour, showMeans]) control.addEventListener("change", means.refresh);

  const statistics = isLabeled && getLater("statistics", { property: property.name, fraction: 0 });
  const unlabeled = empty(
    "No reference values yet",
    "Loamlight can choose the samples most worth analysing.",
    nextStep("Choose samples to analyse", "suggest"),
  );
  const scores = region(async () => scorePlot(await getLater("scores", { property: property?.name }), property?.unit));
  const aside = h(
    ".stack",
    property?.classes && colour,
    recipe,
    h("small", "A preview only: the stored spectra never change."),
  );
  return [
    card(
      {},
      region(() => pools(dataset)),
      h(".with-aside", h(".stack", h("h2", "Spectra"), spectra), aside),
    ),
    h(
      ".columns",
      card({ title: "Score plot", help: "Labeled samples should cover the same ground as unlabeled ones." }, scores),
      card(
        { title: "Distribution", help: "The reference values of the labeled pool." },
        isLabeled ? region(async () => histogram(await statistics)) : unlabeled,
      ),
    ),
    isLabeled && [
      card(
        {
          title: "Mean spectra",
          help: "By quartile or class, through the recipe above.",
          tools: !showMeans.read() && showMeans,
        },
        means,
      ),
      statisticsCard(dataset, statistics),
    ],
    h(".row", nextStep("Screen for outliers", "outliers"), linkButton("Train a model", "train")),
  ];
}
