import { get } from "../api.js";
import { card, empty, heading, nextStep } from "../ui/dom.js";
import { jobsTable } from "../views/jobs.js";

export default function jobs() {
  heading({ summary: "Training, screening and studies, newest first." });
  const whenEmpty = empty(
    "No jobs yet",
    "Open a data set to train a model or run a study.",
    nextStep("Go to the data sets", "/datasets"),
  );
  return card(
    {},
    jobsTable((window) => get("/v1/jobs", window), whenEmpty),
  );
}
