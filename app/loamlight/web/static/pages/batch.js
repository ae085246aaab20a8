import { get, path } from "../api.js";
import { subject } from "../context.js";
import { heading, linkButton } from "../ui/dom.js";
import { batchCard, runCard } from "../views/predictions.js";

export default async function batch() {
  heading({ summary: `Batch ${subject.batch}`, tools: linkButton("All results", "/results") });
  const found = await get(path`/v1/predictions/${subject.batch}`);
  return [batchCard(found), runCard(found)];
}
