import { get, path } from "../api.js";
import { subject } from "../context.js";
import { heading, linkButton } from "../ui/dom.js";
import { batchCard } from "../views/predictions.js";

export default async function batch() {
  heading({ summary: `Batch ${subject.batch}`, tools: linkButton("All results", "/results") });
  return batchCard(await get(path`/v1/predictions/${subject.batch}`));
}
