// The page and its filters live in the address, as in #/history?camera=Room+1, so that a view can be bookmarked.

import { signal } from "./ui.js";

function read() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { path, query: new URLSearchParams(query) };
}

export const address = signal(read());
addEventListener("hashchange", () => (address.value = read()));

/** Return a path with those of the parameters that have a value. */
export function withQuery(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? "") !== ""));
  return query.size ? `${path}?${query}` : path;
}

export const linkTo = (path, parameters) => `#/${withQuery(path, parameters)}`;

/** Change some of this page's parameters, and keep the others. */
export function setQuery(changes) {
  const { path, query } = read();
  location.hash = linkTo(path, { ...Object.fromEntries(query), ...changes });
}
