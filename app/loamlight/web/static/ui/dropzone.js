// Collects files and whole folders, dropped or chosen, over as many goes as it takes.

import { counted, fileSize } from "../format.js";
import { button, caution, h, put } from "./dom.js";

const NAMES_SHOWN = 4;

/** [path, file] for everything under a dropped entry. */
async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder in batches, and then an empty one.
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    found.push(await Promise.all(batch.map(filesUnder)));
  }
  return found.flat(2);
}

const named = (file) => [file.webkitRelativePath || file.name, file];

/** The files as one batch, or as one for each dropped thing if their paths repeat. */
async function dropped({ items }) {
  const sent = [...items].filter((item) => item.kind === "file");
  const found = sent.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesUnder(entry) : [named(item.getAsFile())];
  });
  const parts = await Promise.all(found);
  const paths = parts.flat().map(([path]) => path);
  return new Set(paths).size === paths.length ? [parts.flat()] : parts;
}

/** Scans of one instrument all have one size. So only their contents tell them apart. */
async function isSame(earlier, later) {
  const bytesOf = async (file) => new Uint8Array(await file.arrayBuffer());
  const [first, second] = [await bytesOf(earlier).catch(() => null), await bytesOf(later)];
  if (!first) return true; // it was edited since it was chosen, and the browser can no longer read it
  return first.length === second.length && first.every((byte, index) => byte === second[index]);
}

/** Its `files` maps paths to files. */
export function dropzone(title, advice, onChange = () => {}) {
  const files = new Map();
  const chosen = h(".stack", { "aria-live": "polite" });
  const offer = h(".stack");
  const namesakes = h(".stack");
  let goes = 0;

  function changed() {
    const bytes = [...files.values()].reduce((sum, file) => sum + file.size, 0);
    const names = [...files.keys()].slice(0, NAMES_SHOWN).join(", ") + (files.size > NAMES_SHOWN ? ", …" : "");
    const summary = h("strong", `${counted(files.size, "file")}, ${fileSize(bytes)}: `);
    put(chosen, files.size > 0 && h("p", summary, names, " ", button("Clear", clear, { class: "link" })));
    put(offer);
    onChange();
  }

  /** Instruments number anew in each folder, so other files under known names are kept beside the first. */
  async function add(pairs) {
    let clashes = 0;
    for (const [path, file] of pairs) if (files.has(path) && !(await isSame(files.get(path), file))) clashes++;
    const folder = `batch ${++goes}/`;
    for (const [path, file] of pairs) files.set(clashes ? folder + path : path, file);
    function replace() {
      for (const [path, file] of pairs) if (files.delete(folder + path)) files.set(path, file);
      put(namesakes);
      changed();
    }
    const news = `${counted(clashes, "file")} had the name of another. Both are kept, the later under “${folder}”.`;
    put(namesakes, clashes > 0 && [caution(news), h(".row", button("Keep only the later", replace))]);
    changed();
  }

  function clear() {
    files.clear();
    goes = 0;
    put(namesakes);
    zone.dispatchEvent(new Event("cleared"));
    changed();
  }

  /** One bad scan refuses a whole folder, so offer to go on without the files that a refusal names. */
  function offerToLeaveOut(causes) {
    const faulty = [...files.keys()].filter((path) => causes.some(({ values }) => values.files?.includes(path)));
    function leaveOut() {
      for (const path of faulty) files.delete(path);
      changed();
    }
    const isPart = faulty.length > 0 && faulty.length < files.size;
    put(offer, isPart && h(".row", button(`Leave out the ${counted(faulty.length, "refused file")}`, leaveOut)));
  }

  function picker(label, attributes) {
    const input = h("input", { type: "file", multiple: true, hidden: true, ...attributes });
    input.addEventListener("change", (event) => {
      event.stopPropagation();
      add([...input.files].map(named));
      input.value = "";
    });
    return [button(label, () => input.click()), input];
  }

  const hovering = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
  };
  const zone = h(
    ".dropzone.empty.stack",
    { ondragover: hovering(true), ondragleave: hovering(false), ondrop: hovering(false) },
    h("h2", title),
    h("p.quiet", advice),
    h(".row", picker("Choose files"), picker("Choose a folder", { webkitdirectory: true })),
    chosen,
    namesakes,
    offer,
  );
  zone.addEventListener("drop", async (event) => {
    for (const batch of await dropped(event.dataTransfer)) await add(batch);
  });
  return Object.assign(zone, { files, clear, offerToLeaveOut });
}
