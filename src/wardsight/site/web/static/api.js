// Requests to the site's API. Paths are relative to api/.

import { signal } from "./ui.js";

/** What the user was last told of something they did: `text`, and perhaps `undo`. */
export const toast = signal(null);

/** Return the answer, or throw an Error whose message is fit to show, with the HTTP `status` if there was one. */
export async function call(path, method = "GET", body = undefined, seconds = 15) {
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(1000 * seconds) })
    .catch(() => Promise.reject(new Error("the site does not answer")));
  if (answer.ok) return answer.status === 204 ? null : answer.json();
  const { detail } = await answer.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `the site answered ${answer.status}`), { status: answer.status });
}

/** Make a change and return the answer. If it fails, tell the user and return undefined. */
export async function act(path, body, method = "POST") {
  try {
    return await call(path, method, body);
  } catch (error) {
    toast.value = { text: `Not done: ${error.message}` };
  }
}
