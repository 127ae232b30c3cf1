// Data from the API that keeps itself up to date, and never looks empty when it is only missing.

import { call } from "../api.js";
import { revision } from "../state.js";
import { html, useLayoutEffect, useState } from "../ui.js";

const REFRESH = 30000, RETRY = 2000, LEAST_PAUSE = 300;
/** After each request a view rests this many times as long as it took, so that a busy site is not kept busier. */
const REST = 4;

/**
 * Get a path now, and again whenever the site changes or the request has failed. A hidden tab waits until it is shown.
 * Returns `{ data, error }`. Data of an earlier path stays only if `subject` is the same.
 */
export function useLoad(path, subject = path) {
  const [loaded, setLoaded] = useState({});
  useLayoutEffect(() => {
    let timer, ended = false, busy = false, stale = false, restUntil = 0;
    async function load() {
      if (document.hidden) return;
      [busy, stale] = [true, false];
      const began = performance.now();
      const result = await call(path).then(data => ({ data }), error => ({ error }));
      if (ended) return;
      setLoaded(old => ({ subject, data: old.subject === subject ? old.data : undefined, ...result }));
      busy = false;
      restUntil = performance.now() + Math.min(Math.max(LEAST_PAUSE, REST * (performance.now() - began)), RETRY);
      if (stale) return request();
      timer = setTimeout(load, result.error && result.error.status !== 422 ? RETRY : REFRESH);
    }
    function request() {
      stale = true;
      if (busy) return;
      clearTimeout(timer);
      if (performance.now() >= restUntil) load();
      else timer = setTimeout(load, restUntil - performance.now());
    }
    const unsubscribe = revision.subscribe(request);
    document.addEventListener("visibilitychange", request);
    return () => {
      ended = true;
      clearTimeout(timer);
      unsubscribe();
      document.removeEventListener("visibilitychange", request);
    };
  }, [path]);
  return loaded.subject === subject ? loaded : {};
}

/** Draw `children(data)` for what `useLoad` returned, or say why there is nothing to draw. */
export function Loaded({ from: { data, error }, children }) {
  const problem = error?.status === 422
    ? `This cannot be shown: ${error.message}.`
    : `${data ? "Out of date" : "Not loaded"}: ${error?.message}. Trying again.`;
  return html`
    ${error && html`<p class="problem" role="status">${problem}</p>`}
    ${data === undefined ? !error && html`<p class="empty" aria-busy="true">Loading…</p>` : children(data)}`;
}
