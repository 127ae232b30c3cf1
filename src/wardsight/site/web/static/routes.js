// The table of pages. Each is a module under pages/ whose component gets the address's `query`, a URLSearchParams.

import { Live } from "./pages/live.js";
import { html, signal } from "./ui.js";

/** Return a page that is fetched when it is first opened, so that the alerts neither wait for it nor fail with it. */
function lazy(file, name) {
  const loaded = signal(null);
  return properties => {
    if (loaded.value) return html`<${loaded.value} ...${properties} />`;
    import(file).then(module => (loaded.value = module[name]), error => {
      console.error(error);
      loaded.value = () => html`<p class="problem">This page did not load. <button onClick=${() => location.reload()}>Try again</button></p>`;
    });
    return html`<p class="empty" aria-busy="true">Loading…</p>`;
  };
}

/** `path` follows "#/" in the address. A page with `adminOnly` is neither listed nor drawn for anyone else. */
export const ROUTES = [
  { path: "", title: "Live", Page: Live },
  { path: "history", title: "History", Page: lazy("./pages/history.js", "History") },
  { path: "week", title: "Week", Page: lazy("./pages/week.js", "Week") },
  { path: "setup", title: "Set-up", Page: lazy("./pages/setup.js", "Setup"), adminOnly: true },
  { path: "check", title: "Camera check", Page: lazy("./pages/check.js", "CameraCheck"), adminOnly: true },
];
