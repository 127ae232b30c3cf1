// Requests to the site's API. Paths are relative to api/.

import { signal } from "./ui.js";

/** What the user was last told of something they did: `text`, and perhaps `undo`. */
export const toast = signal(null);

async function request(path, method, body, seconds) {
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(1000 * seconds) })
    .catch(() => Promise.reject(new Error("the site does not answer")));
  if (answer.ok) return answer;
  const { detail } = await answer.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `the site answered ${answer.status}`), { status: answer.status });
}

/** Return the answer, or throw an Error whose message is fit to show, with the HTTP `status` if there was one. */
export async function call(path, method = "GET", body = undefined, seconds = 15) {
  const answer = await request(path, method, body, seconds);
  return answer.status === 204 ? null : answer.json();
}

/** Save a file, or tell the user why there is none. */
export async function download(path) {
  try {
    const href = URL.createObjectURL(await (await request(path, "GET", undefined, 120)).blob());
    Object.assign(document.createElement("a"), { href, download: path }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  } catch (error) {
    toast.value = { text: `Not downloaded: ${error.message}.` };
  }
}

/** Make a change and return the answer. If it fails, tell the user and return undefined. */
export async function act(path, body, method = "POST") {
  try {
    return await call(path, method, body);
  } catch (error) {
    toast.value = { text: `Not done: ${error.message}` };
  }
}
