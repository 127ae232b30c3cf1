// Elements are built from text and attributes alone, so no name can become markup.

const SVG = new Set(["svg", "g", "path", "rect", "line", "polygon", "text", "title", "animate"]);

export const byId = id => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const shown = new WeakMap();

/** Draw again only when `state` has changed, or a button would be replaced under the finger that presses it. */
export function redraw(element, state, children) {
  const key = JSON.stringify(state);
  if (shown.get(element) !== key) element.replaceChildren(...children().flat().filter(Boolean));
  shown.set(element, key);
}

export async function call(path, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(15000) });
  if (answer.status === 401) location.reload();
  if (!answer.ok) throw new Error((await answer.json()).detail);
  return answer.status === 204 ? null : answer.json();
}

/** Post, and tell the user if it fails. */
export async function act(path, body) {
  try {
    return await call(path, "POST", body);
  } catch (error) {
    Object.assign(byId("toast"), { textContent: `Not done: ${error.message}`, hidden: false });
    setTimeout(() => (byId("toast").hidden = true), 6000);
  }
}

export function when(text) {
  const time = new Date(text);
  return time.toDateString() === new Date().toDateString()
    ? time.toLocaleTimeString()
    : time.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
export const percent = share => `${Math.round(100 * share)}%`;
