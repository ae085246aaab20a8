// ROBPCA's outlier map. A point is picked in the plot or, by keyboard, in the table.

import { address, EVERYTHING, get } from "../api.js";
import { bandsOf, positions } from "../bands.js";
import { counted, figure } from "../format.js";
import { BLUE, chart, GREY, INK, ORANGE, rule, spectrum } from "../ui/charts.js";
import { badge, button, card, caution, csvDownload, empty, h } from "../ui/dom.js";
import { confirmedAction, fill, region } from "../ui/regions.js";
import { column, numberColumn, table } from "../ui/tables.js";
import { routeOf } from "./dataset.js";
import { jobRoute } from "./jobs.js";
import { exclude, sampleView } from "./sample.js";

const FARTHEST_OTHERS = 500;
const NEARER_OTHERS = 1500;
const COMPANY = 20;
const REASON = "ROBPCA outlier";

const thinned = (rows, most) => rows.filter((_, index) => index % Math.ceil(rows.length / most) === 0);

const points = (name, samples, marker) => ({
  name,
  mode: "markers",
  x: samples.map((sample) => sample.score_distance),
  y: samples.map((sample) => sample.orthogonal_distance),
  hover: samples.map((sample) => sample.sample_id),
  customdata: samples.map((sample) => sample.sample_id),
  marker,
});

async function otherSpectra(route) {
  const found = await get(`${route}/spectra`, { limit: COMPANY });
  return found.samples.map(({ values }, index) =>
    spectrum(
      positions(found),
      values.map(bandsOf(found).value),
      { color: GREY, width: 0.7 },
      { name: index ? "" : "Other samples", hoverinfo: "skip" },
    ),
  );
}

/** `choice.id` is the picked sample, which a later map with the same `choice` picks again. */
export async function outlierMap(job, { onChange = () => {}, choice = {} } = {}) {
  const { samples, score_distance_cutoff: across, orthogonal_distance_cutoff: up, components, notes } = job.result;
  const route = routeOf(job.dataset);
  const severity = (sample) => Math.max(sample.score_distance / across, sample.orthogonal_distance / up || 0);
  const ranked = samples.toSorted((first, second) => severity(second) - severity(first));
  const { true: outliers = [], false: others = [] } = Object.groupBy(ranked, (sample) => sample.outlier);
  // The study's outliers lie beyond both cut-offs, but a bad scan can lie far beyond just one.
  const suspects = ranked.filter((sample) => severity(sample) > 1);
  const beyond = (sample) => (sample.outlier ? "Both cut-offs" : sample.score_distance > across ? "Score only" : "Orthogonal only");
  const drawnOthers = [...others.slice(0, FARTHEST_OTHERS), ...thinned(others.slice(FARTHEST_OTHERS), NEARER_OTHERS)];
  const excludedIds = async () =>
    new Set((await get(`${route}/samples`, { excluded: true, ...EVERYTHING })).items.map((sample) => sample.sample_id));
  let excluded = await excludedIds();
  const isExcluded = (sample) => excluded.has(sample.sample_id);
  const isKept = (sample) => !isExcluded(sample);
  let company;

  async function changed() {
    excluded = await excludedIds();
    await Promise.all([map.refresh(), list.refresh(), excluding.refresh(), showPicked()]);
    onChange();
  }

  const picked = h(
    "section.card.stack",
    empty("Pick a point", "Click one on the map, or a sample in the table, to see its spectrum."),
  );
  function pick(id) {
    choice.id = id;
    picked.scrollIntoView({ block: "nearest" });
    return showPicked();
  }
  function showPicked() {
    const { id } = choice;
    if (!id) return;
    return fill(picked, async () => {
      const behind = await (company ??= otherSpectra(route).catch(() => []));
      return [h("h2", id), await sampleView(route, id, { onChange: changed, usualReason: REASON, behind })];
    });
  }

  const map = region(() =>
    chart(
      [
        points("Others", drawnOthers.filter(isKept), { color: BLUE, size: 6, opacity: 0.55 }),
        points("Outliers", outliers.filter(isKept), { color: ORANGE, size: 8, symbol: "diamond" }),
        // Hidden until its legend is clicked, so that the axes fit the samples in use.
        { ...points("Excluded", samples.filter(isExcluded), { color: INK, size: 8, symbol: "x" }), visible: "legendonly" },
      ],
      {
        x: { title: "Score distance (robust SD)", rangemode: "tozero" },
        y: { title: "Orthogonal distance (units of the spectra)", rangemode: "tozero" },
        shapes: [rule("x", across), rule("y", up)],
        size: "tall",
        onPick: pick,
      },
    ),
  );
  const list = table(
    [
      column("Sample", ({ sample_id: id }) => button(id, () => pick(id), { class: "link" })),
      numberColumn("Score distance", (sample) => figure(sample.score_distance)),
      numberColumn("Orthogonal distance", (sample) => figure(sample.orthogonal_distance)),
      column("Beyond", beyond),
      column("State", (sample) => badge(isKept(sample) ? "in_use" : "excluded")),
    ],
    suspects,
    { limit: 10, whenEmpty: empty("No outliers", "No spectrum lies beyond either cut-off.") },
  );

  const excluding = region(() => {
    const ids = outliers.filter(isKept).map((sample) => sample.sample_id);
    const question = `Exclude ${counted(ids.length, "sample")}? You can restore them later.`;
    const act = () => exclude(route, ids, REASON).then(changed);
    return ids.length > 0 && confirmedAction(`Exclude the ${counted(ids.length, "outlier")}`, question, act, "plain");
  });
  showPicked();
  const drawn = drawnOthers.length < others.length ? " All outliers are drawn, and a part of the rest." : "";
  const help = `${counted(samples.length, "sample")}, ${counted(components, "component")}. An outlier lies beyond both dashed cut-offs.${drawn}`;
  return [
    caution(...notes),
    h(".columns", card({ title: "Outlier map", help }, map), picked),
    card(
      {
        title: `${counted(outliers.length, "outlier")} and ${suspects.length - outliers.length} beyond one cut-off, most extreme first`,
        help: "An outlier may be a bad scan or only an unusual soil. Excluding one deletes nothing.",
        tools: [
          excluding,
          csvDownload("Download CSV", address(jobRoute(job), { format: "csv" })),
        ],
      },
      list,
    ),
  ];
}
