import { csrf } from "./context.js";
import { meant } from "./wording.js";

export const EVERYTHING = { limit: 10000 };

export class Refusal extends Error {
  /** Each of its `causes` is { text, code, values }. */
  constructor(problems, causes = []) {
    super(problems.join(" "));
    this.causes = meant(problems.map((text, index) => ({ text, values: {}, ...causes[index] })));
  }
}

/** A template tag that keeps each name within its own segment of a path. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

/** Empty values are left out, and a list repeats its name. */
export function address(route, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return query ? `${route}?${query}` : route;
}

// A POST whose reply was lost is tried again under the same key, so the service carries it out once.
const unanswered = new Map();
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const described = ([name, value]) => [name, value instanceof File ? [value.name, value.size, value.lastModified] : value];
const sameness = (route, content) => JSON.stringify([route, content instanceof FormData ? [...content].map(described) : content]);

async function send(method, route, content) {
  const isJson = content !== undefined && !(content instanceof FormData);
  const headers = { "X-CSRF-Token": csrf, ...(isJson && { "Content-Type": "application/json" }) };
  const request = method === "POST" && sameness(route, content);
  if (request) headers["Idempotency-Key"] = unanswered.get(request) ?? unanswered.set(request, randomKey()).get(request);
  const response = await fetch(route, { method, headers, body: isJson ? JSON.stringify(content) : content }).catch(
    () => {
      const changed = content instanceof FormData ? " If a file changed since you chose it, choose it again." : "";
      throw new Refusal([`The service did not answer. Check that it is running, and try again.${changed}`]);
    },
  );
  if (response.status < 500) unanswered.delete(request);
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401) location.assign(address("/sign-in", { next: location.pathname + location.search }));
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.problems ?? [`The service answered ${response.status} ${response.statusText}.`], problem.causes);
}

export const get = (route, parameters) => send("GET", address(route, parameters));
export const post = (route, content) => send("POST", route, content);
export const patch = (route, content) => send("PATCH", route, content);
export const remove = (route) => send("DELETE", route);

/** For what the browser fetches by itself: it would not tell of an ended session or a silent service. */
export const checkSession = () => get("/v1/models", { limit: 1 });

/** `files` maps paths to files. */
export function upload(route, files, fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const [name, file] of files) form.append("files", file, name);
  return post(route, form);
}
