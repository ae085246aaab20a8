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

async function respond(method, route, content) {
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
  if (response.ok) return response;
  if (response.status === 401) location.assign(address("/sign-in", { next: location.pathname + location.search }));
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.problems ?? [`The service answered ${response.status} ${response.statusText}.`], problem.causes);
}

async function send(...request) {
  const response = await respond(...request);
  return response.status === 204 ? null : response.json();
}

export const get = (route, parameters) => send("GET", address(route, parameters));
export const post = (route, content) => send("POST", route, content);
export const replace = (route, content) => send("PUT", route, content);
export const patch = (route, content) => send("PATCH", route, content);
export const remove = (route) => send("DELETE", route);

/** Fetched here and not by the browser, which would not tell of a refusal. */
export async function fetchFile(route) {
  const response = await respond("GET", route);
  const name = response.headers.get("Content-Disposition")?.split("filename*=UTF-8''")[1] ?? "download";
  const content = await response.blob().catch(() => {
    throw new Refusal(["The download broke off. Try again."]);
  });
  return new File([content], decodeURIComponent(name), { type: "application/octet-stream" });
}

/** Go to another page. It resolves only if the user comes back, so a button that awaits it cannot be pressed twice. */
export const leaveFor = (page) =>
  new Promise((resolve) => {
    addEventListener("pageshow", () => resolve(), { once: true });
    location.assign(page);
  });

/** `files` maps paths to files. */
export function upload(route, files, fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const [name, file] of files) form.append("files", file, name);
  return post(route, form);
}
